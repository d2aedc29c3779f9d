import struct

import pytest

from tests.support.dispatch import run_compute
from tests.support.tools import glsl

SHADER = """#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 2) in;
layout(constant_id = 3) const uint extra = 1;
layout(binding = 0) uniform Scale { uint scale; };
layout(binding = 1) uniform usamplerBuffer texels;
layout(set = 2, binding = 5) buffer Out { uint size; uint values[]; };
layout(push_constant) uniform Push { uint offset; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    size = gl_SubgroupSize;
    values[i] = texelFetch(texels, 0)[i] * scale + offset + extra;
}
"""


@pytest.mark.parametrize("subgroup_size", [4, 8, 16])
def test_every_kind_of_input_reaches_the_shader(subgroup_size):
    buffers = {0: struct.pack("I", 10), 1: struct.pack("4I", 1, 2, 3, 4), (2, 5): bytes(16)}
    push = struct.pack("I", 100)
    results = run_compute(
        glsl(SHADER), buffers, groups=(2, 1, 1), push=push, specialization={3: 7}, subgroup_size=subgroup_size
    )
    assert results == {(2, 5): struct.pack("4I", subgroup_size, 117, 127, 137)}
