"""What `predraw amdgpu` saves on the output of clang and Triton, and how fast it runs.

python benchmarks/amdgpu_gains.py [--triton PYTHON]

It needs clang-19 and llvm-19. PYTHON is an interpreter that has the `triton` package.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from predraw.api.amdgpu import optimize_assembly, optimize_assembly_files

KERNELS = Path(__file__).with_name("amdgpu_kernels")
GPUS = ("gfx90a", "gfx942", "gfx1100", "gfx1201")
LINES = 100_000
MOST_SECONDS = 10.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triton", metavar="PYTHON")
    triton = parser.parse_args().triton
    print(f"{'kernels':8} {'GPU':8} {'packed':>7} {'folded':>7} {'deleted':>8} {'promoted':>9}  code bytes")
    with tempfile.TemporaryDirectory() as scratch:
        for kernels in ["OpenCL", "Triton"] if triton else ["OpenCL"]:
            for gpu in GPUS:
                (folder := Path(scratch, kernels, gpu)).mkdir(parents=True)
                print(f"{kernels:8} {gpu:8} {_gains(folder, gpu, triton if kernels == 'Triton' else None)}", flush=True)
        compiled = _repeat([path.read_text() for path in sorted(Path(scratch, "OpenCL", "gfx90a").glob("*.s"))])
    seconds = _time("compiler output", compiled)
    _time("one kernel in which nearly every line changes", _dense_kernel())
    return 0 if seconds < MOST_SECONDS else 1


def _time(name: str, text: str) -> float:
    start = time.process_time()
    optimize_assembly(text, mcpu="gfx90a")
    seconds = time.process_time() - start
    print(f"{name}: {len(text.splitlines())} lines in {seconds:.1f} s of CPU time")
    return seconds


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def _compile_opencl(folder: Path, gpu: str) -> None:
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib"]
    for source in sorted(KERNELS.glob("*.cl")):
        _run("clang-19", "-x", "cl", *target, "-O2", "-S", source, "-o", folder / f"{source.stem}.s")


def _gains(folder: Path, gpu: str, triton: str | None) -> str:
    if triton:
        _run(triton, KERNELS / "triton_kernels.py", "compile", folder, gpu)
    else:
        _compile_opencl(folder, gpu)
    packed = sum(path.read_text().count("\tv_pk_") for path in folder.iterdir())
    results = optimize_assembly_files(folder, folder / "out")
    if triton:
        _run(triton, KERNELS / "triton_kernels.py", "assemble", folder, gpu)
    for path in folder.rglob("*.s"):
        _run("llvm-mc-19", "-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-filetype=obj", path, "-o", f"{path}.o")
    before, after = _code_bytes(folder), _code_bytes(folder / "out")
    counts = ((result.folded, result.deleted, result.promoted) for result in results)
    folded, deleted, promoted = map(sum, zip(*counts, strict=True))
    return f"{packed:7} {folded:7} {deleted:8} {promoted:9}  {before} -> {after} ({after / before - 1:+.1%})"


def _code_bytes(folder: Path) -> int:
    return sum(map(int, re.findall(r"(\d+) FUNC", _run("llvm-readelf-19", "--symbols", *folder.glob("*.o")))))


def _repeat(files: list[str]) -> str:
    """One long file, in which each copy has its own symbols and register numbers, so that few lines are alike."""
    copies: list[str] = []
    while sum(copy.count("\n") for copy in copies) < LINES:
        number, text = len(copies), files[len(copies) % len(files)]
        names = "|".join(re.findall(r"\.type\t(\w+),@function", text))
        text = re.sub(rf"(\.L\w+|\b(?:{names})\b)", rf"\1_{number}", text)
        copies.append(re.sub(r"\bv(\d+)\b", lambda v: f"v{(int(v[1]) + len(copies)) % 256}", text))
    return "".join(copies)


def _dense_kernel() -> str:
    """The worst case: loops in which every instruction is a move to delete, a fold or a literal to promote."""
    rng = random.Random(0)
    lines = ["k:"]
    while (block := len(lines)) < LINES:
        lines.append(f".L{block}:")
        for _ in range(8):
            scalar, vector = f"s{rng.randrange(32)}", f"v{rng.randrange(200)}"
            lines += [
                f"s_mov_b32 {scalar}, 0xbc003c00",
                f"v_pk_fma_f16 {vector}, v{rng.randrange(200)}, {scalar}, {vector}",
                f"v_mul_f32 {vector}, {0x12345600 + rng.randrange(99):#x}, v{rng.randrange(200)}",
            ]
        lines.append(f"s_cbranch_scc0 .L{block}")
    descriptor = [".amdhsa_kernel k", ".amdhsa_next_free_vgpr 200", ".amdhsa_next_free_sgpr 32", ".end_amdhsa_kernel"]
    return "\n".join([*lines, "s_endpgm", ".rodata", *descriptor, ""])


if __name__ == "__main__":
    sys.exit(main())
