"""What each step of normalization rewrites, and what it leaves alone."""

import pytest

from predraw.spirv import Decoration, Op, StorageClass, decode
from tests.support.normalizing import checked, compute, framed, instructions, normalized, normalized_module
from tests.support.tools import CASES, glsl, glsl_file


def main(body, declarations="", **options):
    return checked(compute(f"{declarations}\nvoid main() {{ {body} }}"), **options)


def stored(spirv):
    return [store.args[1] for store in instructions(spirv, Op.Store)]


@pytest.mark.parametrize("path", sorted(CASES.glob("*.comp")), ids=lambda path: path.stem)
def test_the_cases_keep_their_results_and_normalizing_is_repeatable(path):
    assert checked(glsl_file(path)) == normalized(glsl_file(path))


@pytest.mark.parametrize(
    "body",
    [
        "uint x = 1u, y = 2u; for (uint n = 0u; n < IN(0) % 4u; n++) { uint t = x; x = y; y = t; } OUT(0) = x;",
        "uvec3 v = uvec3(1u); if (IN(0) > IN(1)) v.y = IN(2); v.zx = v.xy; OUT(0) = v.x + v.y * 3u + v.z * 5u;",
        "mat2 m = mat2(1.0); if (IN(0) > IN(1)) m[1][0] = 4.0; OUT(0) = uint(m[1].x + m[0].x);",
        "S s = S(1u, uint[2](2u, 3u)), t = s; if (IN(0) > IN(1)) t.b[1] = IN(2); s = t; OUT(0) = s.a + s.b[1];",
        "global += IN(0); OUT(0) = global;",
        "uint a[2] = uint[2](IN(0), IN(1)); uint at = 0u; a[at + 1u] += 5u; OUT(0) = a[1];",
    ],
)
def test_variables_become_values(body):
    result = main(body, "struct S { uint a; uint b[2]; }; uint global = 4u;")
    assert not instructions(result, Op.Variable)
    assert not decode(result).variables(StorageClass.Private)


def test_a_variable_with_a_varying_index_stays_in_memory():
    result = main("uint a[2] = uint[2](1u, 2u); a[IN(0) & 1u] = 7u; OUT(0) = a[1];")
    assert len(instructions(result, Op.Variable)) == 1


def test_only_the_member_with_a_varying_index_stays_in_memory():
    result = main(
        "S s = S(IN(1), uint[2](2u, 3u)); s.b[IN(0) & 1u] = 7u; OUT(0) = s.a + s.b[0];",
        "struct S { uint a; uint b[2]; };",
    )
    assert [variable.name for variable in instructions(result, Op.Variable)] == ["s.b"]


def test_constants_fold_through_variables_and_branches():
    result = main("uint x = 3u, y = x * 4u; if (y > 5u) x += y; else x = IN(1); OUT(0) = x;")
    assert [value.integer for value in stored(result)] == [15]
    assert not instructions(result, Op.BranchConditional)


@pytest.mark.parametrize(
    ("test", "remains"), [("x && no", False), ("yes || x", False), ("yes && x", True), ("x || no", True)]
)
def test_logic_with_one_known_side(test, remains):
    result = main(f"bool yes = true, no = false, x = IN(0) > IN(1); OUT(0) = uint({test});")
    assert not instructions(result, Op.LogicalAnd, Op.LogicalOr)
    assert bool(instructions(result, Op.UGreaterThan)) == remains


def test_a_vector_that_is_taken_apart_and_rebuilt_is_itself():
    result = main("uvec4 v = u.i[0], w = uvec4(v.x, v.yz, v.w).wzyx.wzyx; OUT(0) = (w * IN(0))[IN(1) & 3u];")
    assert not instructions(result, Op.VectorShuffle)


def test_equal_expressions_and_uniform_loads_are_merged():
    result = main("uint x = IN(0); OUT(1) = x / (u.i[0].x + 1u); OUT(2) = x / (1u + u.i[0].x);")
    assert len(set(stored(result))) == 1


def test_an_expression_is_not_taken_from_the_other_arm():
    result = main("uint x = IN(0); if (x > IN(1)) OUT(2) = x / 3u; else OUT(3) = x / 3u;")
    assert len(instructions(result, Op.UDiv)) == 2


def test_float_identities_that_change_bits_are_left():
    result = main("float x = uintBitsToFloat(IN(0) & 0x80000000u); OUT(0) = floatBitsToUint(x + 0.0);")
    assert instructions(result, Op.FAdd)


def test_precise_arithmetic_is_not_merged_with_other_arithmetic():
    body = "float x = u.f[0].x, y = x * 3.0; precise float z = x * 3.0; OUT(0) = uint(abs(y)); OUT(1) = uint(abs(z));"
    assert [product.has(Decoration.NoContraction) for product in instructions(main(body), Op.FMul)] == [False, True]


def test_arithmetic_that_feeds_a_position_is_folded_only_under_fast_math():
    source = "#version 450\nvoid main() { float x = 0.1; gl_Position = vec4(x * 3.0); }"
    spirv = glsl(source, "vert")
    assert instructions(normalized(spirv), Op.FMul)
    assert not instructions(normalized(spirv, switches=("fast_math",)), Op.FMul)
    assert instructions(normalized(spirv, switches=("fast_math", "invariant_position")), Op.FMul)
    invariant = glsl(source.replace("void", "invariant gl_Position; void"), "vert")
    assert instructions(normalized(invariant, switches=("fast_math",)), Op.FMul)


def test_unused_branches_and_loops_go():
    result = main("uint x = IN(0); for (uint n = 0u; n < 4u; n++) { if (x > n) break; x *= 3u; } OUT(1) = 2u;")
    assert not instructions(result, Op.LoopMerge, Op.BranchConditional, Op.Phi)


def test_a_branch_that_only_leaves_a_needed_loop_stays():
    result = main("for (uint n = 0u; n < 4u; n++) { OUT(1) += n; if (IN(0) % 4u == n) break; }")
    assert len(instructions(result, Op.BranchConditional)) == 2


def test_effects_stay_though_their_results_are_unused():
    source = """#extension GL_EXT_debug_printf : require
        void main() { atomicAdd(OUT(0), 1u); barrier(); if (IN(1) > 2u) debugPrintfEXT("%u", 7u); }"""
    kept = instructions(normalized(compute(source)), Op.AtomicIAdd, Op.ControlBarrier, Op.BranchConditional, Op.ExtInst)
    assert len(kept) == 4


def test_non_uniform_reaches_the_descriptor_through_calls_and_variables():
    source = """#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform sampler2D t[]; layout(location = 0) flat in int i; layout(location = 0) out vec4 c;
        vec4 look(int at) { if (at < 0) return vec4(0.0); return textureLod(t[nonuniformEXT(at)], vec2(0.5), 0.0); }
        void main() { c = look(i); }"""
    (sample,) = instructions(normalized(glsl(source, "frag")), Op.ImageSampleExplicitLod)
    pointer = sample.args[0].args[0]
    assert all(value.has(Decoration.NonUniform) for value in (sample.args[0], pointer, pointer.args[1]))


def test_variables_around_a_join_with_many_predecessors():
    steps = " ".join(
        f"uint v{n} = x + n; if (x % 3u == 0u) v{n} += 2u; if (v{n} % 32u == {n}u) continue; x = x * 5u + v{n};"
        for n in range(20)
    )
    body = f"""uint x = IN(0), carried;
        for (uint n = 0u; n < 3u; n++) {{ if (n > 0u) x += carried; carried = x; {steps} }} OUT(0) = x;"""
    assert not instructions(main(body), Op.Variable)


def test_a_long_chain_of_values():
    links = [f"%v{n + 1} = OpIAdd %uint %v{n} %u1" for n in range(20_000)]
    body = ["%v0 = OpCopyObject %uint %u0", *links, "%result = OpIAdd %uint %x %v20000"]
    (total,) = normalized_module(framed("\n".join(body))).functions[0].find_all(Op.IAdd)
    assert total.args[1].integer == 20_000
