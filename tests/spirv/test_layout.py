"""The layout rules, against the offsets and strides that glslang gives."""

import pytest

from predraw.spirv import Op, decode
from predraw.spirv.layout import Placed, Rule, explicit_type, size_of
from tests.support.tools import glsl

MEMBERS = [
    "float a; vec2 b; float c; vec3 d; float e; vec4 f;",
    "float a[3]; vec3 b[2]; float c; vec2 d[2][3]; float e;",
    "float a; mat2 b; mat3 c; float d; mat4x2 e; mat2x3 f[2]; float g;",
    "float a; Small b; float c; Small d[2]; Nested e; float f; Nested g[2];",
    "float a; double b; float c; dvec3 d; float e; dmat2 f; dvec2 g[2];",
    "uint8_t a; f16vec3 b; uint8_t c; u8vec3 d[3]; float16_t e[3]; u16vec2 f; uint64_t g;",
]


def block_of(members, layout):
    source = f"""#version 450
        #extension GL_EXT_scalar_block_layout : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        struct Small {{ float x; }};
        struct Nested {{ vec2 x; Small y; vec3 z; }};
        layout({layout}, binding = 0) buffer B {{ {members} }} block;
        void main() {{}}"""
    module = decode(glsl(source))
    return module, next(variable for variable in module.variables() if variable.name == "block").type.element


def offsets(type):
    return [scalar.offset for scalar in Placed(type).scalars()]


@pytest.mark.parametrize("rule", Rule)
@pytest.mark.parametrize("members", MEMBERS)
def test_every_scalar_is_where_glslang_puts_it(members, rule):
    module, block = block_of(members, rule.value)
    twin = explicit_type(module, block, rule)
    assert twin is not block
    assert offsets(twin) == offsets(block)
    assert Placed(block).end <= size_of(block, rule) < Placed(block).end + 32


def test_a_row_major_matrix_is_listed_by_column():
    _, block = block_of("float a; mat2x3 m;", "std430, row_major")
    assert offsets(block) == [0, 8, 16, 24, 12, 20, 28]
    assert Placed(block).end == 32


def test_a_runtime_array_counts_as_empty():
    _, block = block_of("vec2 a; vec4 rest[];", "std430")
    assert offsets(block) == [0, 4]
    assert Placed(block).child(1).child(3).offset == 64


def test_booleans_are_stored_as_words():
    module, _ = block_of("float a;", "std430")
    flags = explicit_type(module, module.array_type(module.vector_type(module.bool_type(), 3), 2), Rule.STD430)
    assert flags.element.element.op == Op.TypeInt
    assert offsets(flags) == [0, 4, 8, 16, 20, 24]
