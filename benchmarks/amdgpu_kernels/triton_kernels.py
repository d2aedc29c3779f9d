"""Compiles a few Triton kernels for an AMD GPU, which need not be present.

python triton_kernels.py compile FOLDER GPU     writes NAME.amdgcn
python triton_kernels.py assemble FOLDER GPU    turns each of those into NAME.o, with Triton's newer LLVM
"""

import sys
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from triton.backends.amd.compiler import assemble_amdgcn
from triton.backends.compiler import GPUTarget


def matmul(a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.tensor) -> None:
    rows, columns = tl.program_id(0) * 64 + tl.arange(0, 64), tl.program_id(1) * 64 + tl.arange(0, 64)
    depth = tl.arange(0, 32)
    total = tl.zeros((64, 64), tl.float32)
    for step in range(0, size, 32):
        left = tl.load(a + rows[:, None] * size + step + depth[None, :])
        total += tl.dot(left, tl.load(b + (step + depth[:, None]) * size + columns[None, :]))
    tl.store(c + rows[:, None] * size + columns[None, :], (total * tl.sigmoid(total)).to(tl.float16))


def softmax(a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.tensor) -> None:
    at = tl.program_id(0) * size + tl.arange(0, 2048)
    x = tl.load(a + at, tl.arange(0, 2048) < size, -float("inf")).to(tl.float32)
    powers = tl.exp(x - tl.max(x, 0))
    tl.store(c + at, powers / tl.sum(powers, 0), tl.arange(0, 2048) < size)


def gelu(a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.tensor) -> None:
    at = tl.program_id(0) * 2048 + tl.arange(0, 2048)
    x = tl.load(a + at, at < size).to(tl.float32)
    tl.store(c + at, 0.5 * x * (1 + tl.erf(x * 0.70710678)), at < size)


def dropout(a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.tensor) -> None:
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(c + at, tl.where(tl.rand(size, at) > 0.1, tl.load(a + at) / 0.9, 0.0))


def rotary(a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.tensor) -> None:
    at = tl.program_id(0) * 2048 + tl.arange(0, 2048)
    even, odd = tl.split(tl.reshape(tl.load(a + at), (1024, 2)))
    cosine, sine = tl.split(tl.reshape(tl.load(b + at), (1024, 2)))
    tl.store(c + at, tl.interleave(even * cosine - odd * sine, odd * cosine + even * sine))


def compile_kernel(kernel: Any, gpu: str) -> Any:
    signature = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "size": "i32"}
    aligned = {(argument,): [["tt.divisibility", 16]] for argument in range(4)}
    source = triton.compiler.ASTSource(triton.jit(kernel), signature, attrs=aligned)
    return triton.compile(source, target=GPUTarget("hip", gpu, 64 if gpu.startswith("gfx9") else 32))


if __name__ == "__main__":
    action, folder, gpu = sys.argv[1:]
    if action == "compile":
        for kernel in matmul, softmax, gelu, dropout, rotary:
            Path(folder, f"{kernel.__name__}.amdgcn").write_text(compile_kernel(kernel, gpu).asm["amdgcn"])
    else:
        for path in Path(folder).rglob("*.amdgcn"):
            path.with_suffix(".o").write_bytes(assemble_amdgcn(path.read_text(), gpu, ""))
