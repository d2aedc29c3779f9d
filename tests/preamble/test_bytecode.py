"""Bytecode serves whatever the generated C does."""

import subprocess

import pytest

from tests.preamble.running import hoist
from tests.preamble.test_engines import SPELLINGS, optimized
from tests.support.tools import glsl

KERNEL = """#version 450
layout(local_size_x = 64) in;
layout(binding = {binding}) uniform U {{ float a, b; }};
layout(binding = 2) buffer B {{ float data[]; }};
void main() {{ data[gl_GlobalInvocationID.x] *= {factor}; }}"""


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, SPELLINGS[name][0]) for name in ("bindless.vert", "bda.vert", "multiview.vert", "drawid.vert")),
        ("ubo.vert", {"bind": None, "extend": "0:0:256"}),
    ],
)
def test_each_spelling_verifies(name, options, assert_equal):
    spirv, result = optimized(name, preamble="bytecode", **options)
    assert result.manifest.preamble.bytecode
    assert_equal(spirv, result, preamble="bytecode", input_sets=2)


def test_each_kernel_has_its_own_program(assert_equal, tmp_path):
    for binding, factor in enumerate(("exp(a) * cos(b)", "sin(a) / exp2(b)")):
        source = KERNEL.format(binding=binding, factor=factor)
        spirv = glsl(source, "comp", "-e", f"kernel{binding}", "--source-entrypoint", "main")
        (tmp_path / f"{binding}.spv").write_bytes(spirv)
    command = ["spirv-link", "--target-env", "vulkan1.1", "0.spv", "1.spv", "-o", "both.spv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    result = hoist(spirv := (tmp_path / "both.spv").read_bytes(), preamble="bytecode")
    assert len({result.files[preamble.bytecode] for preamble in result.manifest.preambles}) == 2
    assert_equal(spirv, result, preamble="bytecode", input_sets=2)
