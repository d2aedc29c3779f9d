"""Rewrites that bring uniform operands together."""

import random
import struct

import numpy as np
import pytest

import predraw
from predraw.passes.preamble.regroup.regrouper import Regrouper
from predraw.passes.preamble.regroup.rules import RULES
from predraw.semantics import FloatLevel
from tests.preamble.running import UNIFORMS, assert_same_bits, buffers_for, explanation, hoist, kernel, operations
from tests.support.dispatch import run_compute
from tests.support.tools import SAMPLES, glsl, glsl_file

REGROUPED = {
    "x = (x + u.f[0].x) - u.f[0].y + 2.0;": "sum",
    "r = r + u.i[0].x - u.i[0].y;": "integer-sum",
    "x = x * u.f[0].x * 3.0 * u.f[0].y;": "product",
    "x = dot(vec3(x, 1, id) * u.f[0].x * u.f[1].xyz / u.f[0].y, vec3(1));": "product",
    "x /= u.f[0].x;": "reciprocal",
    "x = smoothstep(u.f[0].x, u.f[0].x + 1.5, x);": "smoothstep",
    "x = mod(x, u.f[0].x);": "mod",
    "x = mix(u.f[0].x, u.f[0].y, x);": "mix-ends",
    "x = mix(x, u.f[0].y, u.f[0].x);": "mix-side",
    "x = pow(abs(u.f[0].x) + 0.5, x);": "pow",
    "x = exp(x * u.f[0].x);": "exp",
    "x = dot(u.m[0] * (u.m[1] * vec4(x, id, r & 7u, 1)), vec4(1, 2, 3, 4));": "matrix-chain",
    "x = dot(vec4(x, id, r & 7u, 1) * u.m[0] * u.m[1], vec4(1, 2, 3, 4));": "matrix-chain",
    "x = dot((u.m[0] * vec4(x, id, r & 7u, u.f[0].x)) * u.m[1], vec4(1, 2, 3, 4));": "matrix-chain",
    "x = dot(u.m[0] * vec4((u.m[1] * vec4(x, id, r & 7u, 1)).zxy, 1), vec4(1, 2, 3, 4));": "matrix-chain",
    "x = dot(mat3x2(u.m[0]) * (mat2x3(u.m[1]) * vec2(x, id)), vec2(1, 2));": "matrix-chain",
    "x = dot(u.m[0] * (u.m[1] * u.m[id & 1u]) * vec4(x, id, r & 7u, 1), vec4(1, 2, 3, 4));": "matrix-split",
    "x = dot(vec2(x, id) * (mat3x2(u.m[id & 1u]) * mat4x3(u.m[0]) * u.m[1]), vec4(1, 2, 3, 4));": "matrix-split",
    "x = dot(mat3x2(u.m[0]) * mat4x3(u.m[id & 1u]) * vec4(x, id, 2, 1), u.f[0].xy * u.last);": "matrix-split",
    "r = r * u.i[0].x * u.i[0].y;": "integer-product",
    "r /= u.i[0].x | 1u;": "integer-division",
    "x = frem(x, u.f[0].x);": "remainder",
    "x = exp(u.f[0].x * x);": "exp",
    "x = dot(mix(vec3(x, id, r & 7u), u.f[0].xyz, u.f[1].x), vec3(1, 2, 3));": "mix-side",
}
LEVELS = {rule.name: rule.level for rule in RULES.rules}
# GLSL has no spelling of its own for OpFRem.
FREM = """#extension GL_EXT_spirv_intrinsics : enable
spirv_instruction(id = 140) float frem(float x, float y);"""


@pytest.fixture
def kept_rules(monkeypatch):
    """Gives the names of the rules that were applied, and not taken back. Explaining would try others on a copy."""
    regroupers, run = [], Regrouper.run

    def record(regrouper):
        regroupers.append(regrouper)
        run(regrouper)

    monkeypatch.setattr(Regrouper, "run", record)
    return lambda: {rewrite.rule.name for regrouper in regroupers for rewrite in regrouper.applied}


def test_every_rule_has_an_example():
    assert set(REGROUPED.values()) == set(LEVELS)


@pytest.mark.parametrize("body", REGROUPED)
def test_regrouped_forms_agree(body, assert_equal, kept_rules):
    spirv = kernel(body, FREM)
    result = hoist(spirv, fast_math=True, explain=False)
    assert REGROUPED[body] in kept_rules()
    assert_equal(spirv, result)


@pytest.mark.parametrize("body", REGROUPED)
def test_exact_applies_only_the_rules_that_keep_every_bit(body, kept_rules):
    spirv, rule = kernel(body, FREM), REGROUPED[body]
    result = hoist(spirv, exact=True, explain=False)
    assert kept_rules() == ({rule} if LEVELS[rule] == FloatLevel.EXACT else set())
    assert_same_bits(spirv, result, seeds=1)


@pytest.mark.parametrize("body", REGROUPED)
def test_the_default_applies_no_rule_for_fast_math_and_no_float_rule_before_a_jump(body, kept_rules):
    rule = REGROUPED[body]
    hoist(kernel(f"{body} x = floor(x);", FREM), explain=False)
    assert kept_rules() == ({rule} if LEVELS[rule] == FloatLevel.EXACT else set())
    hoist(kernel(body, FREM), explain=False)
    if rule != "matrix-chain":
        assert (rule in kept_rules()) == (LEVELS[rule] <= FloatLevel.DEFAULT)


def test_explain_says_what_a_rule_did():
    assert "took the division out of mod" in explanation(hoist(kernel("x = mod(x, u.f[0].x);"), fast_math=True))


def test_a_product_with_another_use_stays_outside_exp(kept_rules):
    hoist(kernel("float y = x * u.f[0].x; x = exp(y) + y;"), explain=False)
    assert not kept_rules()


def test_precise_arithmetic_is_not_regrouped():
    spirv = kernel("precise float y = (x + u.f[0].x + u.f[0].y) * u.f[1].x * u.f[1].y / u.f[2].x; x = y;")
    assert hoist(spirv).spirv == spirv


HLSL = """cbuffer Camera { %s float4x4 projection, view, model; };
struct Out { float4 position : SV_Position; float3 world : TEXCOORD0; };
Out main(float3 p : POSITION) {
    float4 world = mul(model, float4(p, 1));
    Out o = { mul(projection, mul(view, world)), world.xyz };
    return o;
}"""


@pytest.mark.parametrize("layout", ["row_major", "column_major", None])
def test_a_chain_with_other_uses_leaves_one_product_for_each(layout, assert_equal, kept_rules):
    spirv = glsl(HLSL % layout, "vert", "-D", "-e", "main") if layout else glsl_file(SAMPLES / "transform.vert")
    result = hoist(spirv, forced=(), target="amd-rdna2")
    left = operations(result.spirv)
    assert left.count("OpMatrixTimesVector") + left.count("OpVectorTimesMatrix") <= 2
    assert "matrix-chain" in kept_rules()
    assert_equal(spirv, result)


def test_a_lane_that_only_the_next_matrix_needs_is_not_computed(kept_rules):
    body = "vec4 eye = u.m[1] * vec4(x, id, r & 7u, r); x = dot(u.m[0] * eye, vec4(1, 2, 3, 4)) + length(eye.xyz);"
    hoist(kernel(body), fast_math=True)
    assert "matrix-chain" in kept_rules()


def test_a_regrouping_without_room_is_taken_back(assert_equal):
    spirv = kernel("x = dot(u.m[0] * (u.m[1] * vec4(x, id, r & 7u, 1)), vec4(sin(u.f[0].x)));")
    result = hoist(spirv, bind=None, push="0:4", fast_math=True)
    assert operations(result.spirv).count("OpMatrixTimesVector") == 2 and "Sin" not in operations(result.spirv)
    assert_equal(spirv, result)


def _edges(source):
    powers = [(1 << bit) + near for bit in range(33) for near in (-1, 0, 1)]
    scattered = [source.getrandbits(source.randint(1, 32)) for _ in range(40)]
    return sorted({sign * value % 2**32 for value in (*powers, *scattered, 3, 7, 10, 641) for sign in (1, -1)})


@pytest.mark.parametrize("target", ["generic", "apple-m1"], ids=["shifted", "corrected"])
def test_division_is_exact_for_the_hardest_operands(target):
    body = """uint d = u.i[0].x; data[id + 1024u] = r / d; data[id + 2048u] = r % d;
        data[id + 3072u] = uint(int(r) / int(d)); data[id + 4096u] = uint(int(r) % int(d));
        data[id + 5120u] = data[id] % d; return;"""
    result = hoist(kernel(body), exact=True, target=target)
    assert not {"OpUDiv", "OpUMod", "OpSDiv", "OpSMod"} & set(operations(result.spirv))
    edges = _edges(random.Random(0))
    divisors = np.zeros((len(edges) - 1, 100), np.uint32)
    divisors[:, 0] = edges[1:]
    multipliers = predraw.run_preamble(result.manifest, {(0, 0): divisors}, files=result.files).uniforms
    for block, uniforms in zip(divisors, multipliers, strict=True):
        d = int(block[0])
        near_multiples = [(top // d * d + near) % 2**32 for top in (2**31 - 1, 2**32 - 1, d) for near in (-1, 0, 1)]
        n = np.resize(np.array([*near_multiples, *edges], np.int64), 1024)
        buffers = {0: block.tobytes(), 1: n.astype("<u4").tobytes() + bytes(20480), UNIFORMS: uniforms.tobytes()}
        found = np.frombuffer(run_compute(result.spirv, buffers, groups=(16, 1, 1))[1], "<u4")[1024:]
        signed_n, signed_d = n - (n >> 31 << 32), d - (d >> 31 << 32)
        truncated = abs(signed_n) // abs(signed_d) * np.sign(signed_n) * np.sign(signed_d)
        assert (found == np.concatenate([n // d, n % d, truncated, signed_n % signed_d, n % d]) % 2**32).all(), d


def test_the_multiplier_is_right_for_many_divisors():
    result = hoist(kernel("r /= u.i[0].x;"), exact=True)
    source = np.random.default_rng(0)
    divisors = np.zeros((200_000, 4), np.uint32)
    divisors[:, 0] = np.maximum(source.integers(0, 2**32, len(divisors)) >> source.integers(0, 32, len(divisors)), 1)
    stored = predraw.run_preamble(result.manifest, {(0, 0): divisors}, files=result.files).uniforms.view("<u4")
    expected = [((1 << (d - 1).bit_length()) - d << 32) // d + (d.bit_count() > 1) for d in divisors[:, 0].tolist()]
    assert any((column == expected).all() for column in stored.T)


def test_a_zero_divisor_under_a_guard_does_no_harm():
    def zeros(seed):
        buffers = buffers_for(seed)
        return buffers | {0: struct.pack("<2I", 0, seed) + buffers[0][8:]}

    spirv = kernel(
        "if (id < u.i[0].x) r /= u.i[0].x; if (u.i[0].y != 0u) r = uvec2(ivec2(r, id) / ivec2(u.i[0].yy)).x;"
    )
    assert_same_bits(spirv, hoist(spirv, exact=True, explain=False), make_buffers=zeros)
