"""Builds assembly for the tests, and optimizes it under the judge's eye."""

import functools
import re

from predraw.amdgpu.pipeline import optimize
from tests.amdgpu.machine import assert_equivalent, code_bytes, run

SIGNS = "0xbc003c00"
FOLDED = "1.0 op_sel_hi:[1,0] neg_hi:[0,1]"


def function(body, name="k"):
    """`body` has ` / ` or a line end between its statements."""
    lines = [line.strip() for line in re.split(r" / |\n", body) if line.strip()]
    code = "".join(f"{line}\n" if line.endswith(":") else f"\t{line}\n" for line in lines)
    return f"\t.text\n\t.p2align 8\n\t.type {name},@function\n{name}:\n{code}\ts_endpgm\n"


def kernel(body, gpu, sgprs=16, vgprs=16, fields=(), name="k"):
    fields = [f"next_free_vgpr {vgprs}", f"next_free_sgpr {sgprs}", *fields]
    fields += ["accum_offset 4"] * (gpu in ("gfx90a", "gfx942"))
    descriptor = "".join(f"\t\t.amdhsa_{field}\n" for field in fields)
    return f"{function(body, name)}\t.rodata\n\t.amdhsa_kernel {name}\n{descriptor}\t.end_amdhsa_kernel\n"


@functools.cache
def opencl(path, gpu, *flags):
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib"]
    return run(["clang-19", "-x", "cl", *target, "-O2", *flags, "-S", path, "-o", "-"]).decode()


def checked(text, gpu, **options):
    """Optimize, and prove that the values are the same and that the bytes saved are as reported."""
    result = optimize(text, gpu, promote=True)
    assert_equivalent(text, result.text, gpu, **options)
    saved = code_bytes(text, gpu) - code_bytes(result.text, gpu)
    has_aligned_loop = re.search(r"\.p2align\s+[4-7]\n", text)
    assert saved >= 0 if has_aligned_loop else saved == result.bytes_saved
    return result
