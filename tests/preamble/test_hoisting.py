"""What moves to the preamble and what must stay, with the same bits either way."""

import pytest

from tests.preamble.running import (
    assert_same_bits,
    explanation,
    hoist,
    kernel,
    operations,
    preamble_operations,
)
from tests.support.tools import CASES, glsl, glsl_file

# Each has one `bitfieldReverse`, which shows where its work went.
MOVES = {
    "arithmetic": "r ^= bitfieldReverse(u.i[0].x * u.i[0].y + 7u);",
    "a branch": "uint v = 3u; if (u.i[0].x > 20u) v = bitfieldReverse(u.i[0].y); r ^= v;",
    "a switch": """uint v; switch (u.i[0].x % 5u) { case 0: v = 1u; break; case 1: case 3: v = u.i[1].x; break;
        default: v = bitfieldReverse(u.i[0].y); } r ^= v;""",
    "under a varying branch": "if (id > 9u) r ^= bitfieldReverse(u.i[0].y);",
    "a loop": "uint v = 1u; for (uint k = 0u; k < u.i[0].x; k++) v = bitfieldReverse(v + k); r ^= v;",
    "a loop with jumps": """uint v = 1u; for (uint k = 0u; k < 40u; k++) { if (k == u.i[0].x) break;
        if (k == u.i[0].y) continue; v = bitfieldReverse(v + u.i[k & 7u].z); } r ^= v;""",
    "nested loops": """uint v = 1u; for (uint j = 0u; j < u.i[0].x; j++) for (uint k = j; k < u.i[0].y; k++)
        v = bitfieldReverse(v + k) + j; r ^= v;""",
    "the uniform part of a loop": """uint v = 1u; for (uint k = 0u; k < u.i[0].x; k++) { r = r * 3u + k;
        v = bitfieldReverse(v + k); } r ^= v;""",
    "a guarded division": "if (u.i[0].x % 2u != 0u) r ^= bitfieldReverse(u.i[0].y / (u.i[0].x % 2u));",
    "a guarded index": "if (u.i[0].x < 8u) r ^= bitfieldReverse(u.i[u.i[0].x].y);",
    "a guarded endless loop": """uint v = 0u, step = u.i[0].x & 1u; if (step != 0u) {
        for (uint k = 0u; k < 9u; k += step) v = bitfieldReverse(v + k); } r ^= v;""",
    "one lane of a vector": "uvec2 v = uvec2(r, u.i[0].x) * u.i[1].xy; r = v.x ^ bitfieldReverse(v.y);",
    "a boolean": "if (bitfieldReverse(u.i[0].x) > 1u << 31) r = ~r;",
    "16 bits": "u16vec3 v = u16vec3(bitfieldReverse(u.i[0].xyz) >> 16) * u16vec3(r); r = v.x + v.y * v.z;",
    "8 bits": "r += uint(uint8_t(r) * uint8_t(bitfieldReverse(u.i[0].x) >> 24));",
    "64 bits": "r = uint(uint64_t(r) * (uint64_t(bitfieldReverse(u.i[0].x)) * 77ul) >> 29);",
    "a double": "x = float(double(x) + double(bitfieldReverse(u.i[0].x)) * 0.25lf);",
}
STAYS = {
    "a varying operand": "r = bitfieldReverse(u.i[0].x + id);",
    "a varying index": "r ^= bitfieldReverse(u.i[id & 7u].x);",
    "a varying choice": "uint v = u.i[0].x; if (id > 9u) v = u.i[0].y; r ^= bitfieldReverse(v);",
    "a varying exit": "uint v = u.i[0].x; for (uint k = 0u; k < id; k++) v += u.i[0].y; r ^= bitfieldReverse(v);",
    "a varying break": """uint v = 0u; for (uint k = 0u; k < 50u; k++) { if (k == id) break; v += u.i[0].y; }
        r ^= bitfieldReverse(v);""",
    "a loop that no invocation may reach": """uint v = 0u; if (id > 500u) {
        for (uint k = 1u; k != 0u; k += u.i[0].x * 2u) v = bitfieldReverse(v + k); } r ^= v;""",
    "a storage buffer": "r ^= bitfieldReverse(data[1000] + u.i[0].x);",
    "the number of workgroups": "r ^= bitfieldReverse(gl_NumWorkGroups.x + u.i[0].x);",
}


@pytest.mark.parametrize("name", MOVES)
def test_uniform_work_moves(name):
    spirv = kernel(MOVES[name])
    result = hoist(spirv, exact=True, fully_bound="varying" in name)
    assert "OpBitReverse" not in operations(result.spirv), explanation(result)
    assert "OpBitReverse" in preamble_operations(result)
    assert_same_bits(spirv, result, seeds=4)


@pytest.mark.parametrize("name", STAYS)
def test_other_work_stays(name):
    spirv = kernel(STAYS[name])
    result = hoist(spirv, exact=True)
    assert "OpBitReverse" in operations(result.spirv)
    assert_same_bits(spirv, result)


@pytest.mark.parametrize("forced", [(), ("tables", "preamble", "promote")], ids=["weighed", "forced"])
@pytest.mark.parametrize("path", sorted(CASES.glob("*.comp")), ids=lambda path: path.stem)
def test_the_cases_keep_their_bits(path, forced):
    spirv = glsl_file(path)
    assert_same_bits(spirv, hoist(spirv, forced=forced, exact=True, target="intel-arc"), seeds=8)


@pytest.mark.parametrize("environment", ["vulkan1.0", "vulkan1.2", "vulkan1.3"])
@pytest.mark.parametrize("flags", [(), ("-g",), ("-gV",)])
def test_versions_and_debug_information(environment, flags):
    spirv = kernel(MOVES["a loop with jumps"] + "r /= u.i[2].x + 1u;", "", *flags, environment=environment)
    result = hoist(spirv, exact=True)
    assert result.spirv[4:8] == spirv[4:8]
    assert_same_bits(spirv, result, seeds=1)


def test_specialization_reaches_the_preamble():
    declarations = """layout(constant_id = 3) const uint scale = 4u; layout(constant_id = 5) const bool flip = false;
        layout(constant_id = 6) const int unused = 1; layout(local_size_y_id = 7) in;"""
    spirv = kernel("r ^= (flip ? ~u.i[0].x : u.i[0].x) * (scale + 1u) * gl_WorkGroupSize.y; r += unused;", declarations)
    result = hoist(spirv, exact=True)
    assert result.manifest.preamble.specialization == ((3, "u32", 4), (5, "bool", False), (7, "u32", 1))
    assert_same_bits(spirv, result)
    assert_same_bits(spirv, result, specialization={3: 9, 5: True})


def test_exact_keeps_inexact_operations_off_the_cpu(assert_equal):
    spirv = kernel("x *= sin(u.f[0].x * u.f[0].y);")
    result = hoist(spirv, exact=True)
    assert "Sin" in operations(result.spirv) and "not correctly rounded" in explanation(result)
    assert_same_bits(spirv, result)
    result = hoist(spirv, exact=True, preamble="spirv")
    assert "Sin" not in operations(result.spirv)
    assert_equal(spirv, result, exact=True)


def test_an_inexact_value_is_computed_on_one_side_only():
    spirv = kernel("float t = sin(u.f[0].x); x = x * exp(floor(t * 8.0)) + max(t, x);")
    result = hoist(spirv, forced=(), target="nvidia-ampere")
    assert "Sin" in preamble_operations(result) and "Sin" not in operations(result.spirv)


VERTEX = """#version 450
layout(binding = 0) uniform U { mat4 p, v; float angle; };
layout(location = 0) in vec4 position;
layout(location = 0) out float shade;
%s
void main() { gl_Position = p * v * position; shade = position.x * cos(angle); }"""


@pytest.mark.parametrize(
    ("declaration", "options"), [("invariant gl_Position;", {}), ("", {"invariant_position": True})]
)
def test_what_feeds_an_invariant_output_stays(declaration, options, assert_equal):
    spirv = glsl(VERTEX % declaration, "vert")
    result = hoist(spirv, **options)
    left = operations(result.spirv)
    assert "OpMatrixTimesMatrix" in left and "OpMatrixTimesVector" in left
    # Under the flag, a later stage's position may be made from any output.
    assert ("Cos" in left) == bool(options)
    assert_equal(spirv, result)


@pytest.mark.parametrize("builtin", ["gl_DrawID", "gl_BaseVertex", "gl_BaseInstance", "gl_ViewIndex"])
def test_what_changes_within_a_command_stays(builtin):
    source = VERTEX.replace("450", "460\n#extension GL_EXT_multiview : require") % ""
    assert "Cos" in operations(hoist(glsl(source.replace("(angle)", f"(angle + {builtin})"), "vert")).spirv)


@pytest.mark.parametrize(("read", "moves"), [("ubo.first[1].x", True), ("ubo.gain", True), ("ubo.rest[1].x", False)])
def test_a_structure_around_a_block_guards_only_its_final_array(read, moves):
    wrapped = "struct S { vec4 first[2]; float gain; vec4 rest[2]; }; layout(binding = 2) uniform V { S ubo; };"
    result = hoist(kernel(f"if (x > 0.0) x *= exp({read});", wrapped), fully_bound=True)
    assert ("Exp" not in operations(result.spirv)) == moves
