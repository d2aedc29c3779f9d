"""Shaders around a few statements, and ways to optimize, inspect and run them."""

import atexit
import functools
import re
import tempfile
from pathlib import Path

from predraw.api.optimize import optimize
from predraw.verifier.session import Verifier
from tests.support.tools import disassemble, glsl, validate
from tools.fuzzing.idle_lanes import poison_idle_lanes

SIZES = (4, 8, 16)
# Lavapipe crashes on any draw with 16 lanes.
FRAGMENT_SIZES = (4, 8)
ALL = ("subgroups", "full-subgroups")
_RESOURCES = """
#extension GL_EXT_samplerless_texture_functions : require
layout(binding = 0, std140) uniform U { ivec4 i[4]; } u;
layout(binding = 2) uniform textureBuffer weights;
layout(binding = 3) uniform utextureBuffer words;
layout(binding = 4) uniform sampler2D picture;
layout(binding = 5) uniform texture3D volume;
layout(binding = 6) uniform sampler2DArray layers;
layout(binding = 7, rgba32f) uniform readonly image2D stored;
layout(binding = 8, rgba32f) uniform image2D written;
layout(binding = 9) uniform sampler2D pictures[2];
#define W(at) texelFetch(weights, at)
#define USE(texel) y = y * 31u + floatBitsToUint(vec4(texel))
#define THREE USE(W(1)); USE(W(2)); USE(W(3));
"""


def compute(body, size="local_size_x = 32", head="", environment="vulkan1.1"):
    """`y` is stored at the end, and `id` differs between lanes."""
    source = f"""#version 450
        {head}
        {_RESOURCES}
        layout({size}) in;
        layout(binding = 1, std430) buffer B {{ uvec4 data[]; }} b;
        void main() {{
          uvec3 extent = gl_WorkGroupSize;
          int id = int(gl_WorkGroupID.x * extent.x * extent.y + gl_LocalInvocationIndex);
          uvec4 y = uvec4(id);
          {body}
          b.data[id] = y;
        }}"""
    return glsl(source, environment=environment)


def fragment(body, head="", environment="vulkan1.1"):
    source = f"""#version 450
        {head}
        {_RESOURCES}
        layout(location = 0) flat in int material;
        layout(location = 0) out uvec4 colour;
        void main() {{
          int id = int(gl_FragCoord.x) + 3 * int(gl_FragCoord.y);
          uvec4 y = uvec4(id);
          {body}
          colour = y;
        }}"""
    return glsl(source, "frag", environment=environment)


def target(text):
    return _target_folder(text)[1]


@functools.cache
def _target_folder(text):
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = Path(folder.name, "mine.toml")
    path.write_text(f"format = 1\n{text}")
    return folder, path


def forced(spirv, width=16, allow=ALL, **options):
    chosen = target(f"fetches.subgroup_size = {width}")
    result = optimize(spirv, target=chosen, passes=["fetches"], allow=list(allow), **options)
    validate(result.spirv)
    return result


def count(spirv, pattern):
    return len(re.findall(pattern, disassemble(spirv)))


def broadcasts(spirv):
    return count(spirv, r"= OpGroupNonUniform(Quad)?Broadcast ")


def combined_fetches(spirv):
    """How many texels are read from other lanes, in whole or part."""
    text = disassemble(spirv)
    parts = set(re.findall(r"= OpGroupNonUniform\w*(?:Broadcast|Shuffle) \S+ \S+ (\S+)", text))
    return len({texel for part, texel in re.findall(r"(\S+) = OpCompositeExtract \S+ (\S+)", text) if part in parts})


@functools.cache
def _verifier():
    verifier = Verifier()
    atexit.register(verifier.close)
    return verifier


def compare(before, after, size, **options):
    return _verifier().verify(before, poison_idle_lanes(after), exact=True, subgroup_size=size, input_sets=2, **options)


def assert_same(before, after, sizes=SIZES, **options):
    for size in sizes:
        verdict = compare(before, after, size, **options)
        assert verdict.outcome == "equal", (size, verdict.reason)
