"""One interface for the tests' shaders, and ways to look at what came out."""

from collections import Counter

import predraw
from predraw.spirv import decode, op_name
from tests.support.tools import glsl, validate

BLOCKS = """
struct Light { vec3 place; uint kind; };
layout(set = 0, binding = 0) uniform Parameters {
    uint mode; int count; float weight; bool flag; vec4 tint; mat3 turn; Light light[4]; float last;
} u;
layout(push_constant) uniform Push { uint stride; float scale; } push;
"""
_STAGES = {
    "frag": """layout(set = 0, binding = 1) uniform sampler2D image;
        layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;""",
    "vert": "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;",
    "comp": "layout(local_size_x = 8) in; layout(set = 0, binding = 1) buffer B { uint data[]; };",
}


def shader(body, stage="frag", declarations="", flags=()):
    return glsl(f"#version 460\n{declarations}\n{BLOCKS}\n{_STAGES[stage]}\nvoid main() {{ {body} }}", stage, *flags)


def optimized(spirv, **options):
    result = predraw.optimize(spirv, **options)
    validate(result.spirv)
    return result


def ops(spirv):
    functions = decode(spirv).functions
    return Counter(op_name(value.op).removeprefix("Op") for function in functions for value in function.instructions())


def verdict_on(verifier, spirv, result, **options):
    return verifier.verify(spirv, result.spirv, manifest=result.manifest, files=result.files, input_sets=4, **options)


def assert_equal(verifier, spirv, result, **options):
    verdict = verdict_on(verifier, spirv, result, **options)
    assert verdict.outcome == "equal", verdict.reason
