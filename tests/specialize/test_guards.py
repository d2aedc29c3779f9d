"""`--guard` is right for every input, and `verify` would notice if it were not."""

import pytest

from predraw.analysis.positions import position_expression, position_outputs
from predraw.spirv import Op, decode
from tests.specialize.shaders import assert_equal, ops, optimized, shader, verdict_on

HEAVY = "pow(abs(sin(v) * cos(v)), vec4(2.2))"
LAYERS = f"color = tan(v); color += u.weight * {HEAVY}; color += push.scale * exp(texture(image, v.xy));"
ASSUMED = "u.weight=0,push.scale=0"


def test_only_the_region_that_gains_is_copied(verifier):
    result = optimized(spirv := shader(LAYERS), assume=ASSUMED, guard=True)
    counts = ops(result.spirv)
    assert (counts["SelectionMerge"], counts["Tan"], counts["Pow"]) == (1, 1, 1)
    assert [(value.name, value.guarded) for value in result.manifest.assumed.values] == [
        ("u.weight", True),
        ("push.scale", True),
    ]
    assert_equal(verifier, spirv, result)
    assert_equal(verifier, spirv, result._replace(manifest=None))


@pytest.mark.parametrize(
    "body",
    [
        f"color = v; if (v.x > 0.5) color += u.weight * {HEAVY};",
        f"color = v; if (v.y > 0.9) discard; color += u.weight * {HEAVY}; if (color.x > 0.8) return; color *= 2;",
        f"color = v; for (int i = 0; i < u.count; i++) color += u.weight * {HEAVY} * i;",
        f"vec4 x = v + u.weight * {HEAVY}; color = dFdx(x) + texture(image, x.xy * u.weight);",
    ],
    ids=["under a branch", "exits", "loop", "derivatives"],
)
def test_a_guard_stands_in_any_control_flow(verifier, body):
    result = optimized(spirv := shader(body), assume="u.weight=0,u.count=2", guard=True, fully_bound=True)
    assert result.passes["shader.spv"] == ("specialize",)
    assert_equal(verifier, spirv, result)


def test_a_word_that_saves_less_than_its_test_is_not_tested():
    spirv = shader(f"color = v * u.tint.x + u.weight * {HEAVY};")
    result = optimized(spirv, assume="u.weight=0,u.tint=3,1,1,1", guard=True)
    assert [value.name for value in result.manifest.assumed.values] == ["u.weight"]


@pytest.mark.parametrize(
    ("body", "options", "reason"),
    [
        ("color = vec4(v.x * u.weight);", {"assume": "u.weight=1"}, "no value saves more"),
        (LAYERS, {"assume": ASSUMED, "prefer": "size"}, "--prefer size"),
    ],
)
def test_a_guard_that_does_not_pay_is_left_out(body, options, reason):
    result = optimized(spirv := shader(body), guard=True, explain=True, **options)
    assert result.spirv == spirv
    assert any(reason in line for line in result.explanation["shader.spv"])


def test_a_buffer_that_may_be_unbound_is_not_tested():
    spirv = shader(f"color = v; if (v.x > 0.5) color += u.weight * {HEAVY};")
    assert optimized(spirv, assume="u.weight=0", guard=True).spirv == spirv


def test_with_storage_the_preamble_makes_the_test(verifier):
    body = "color = v; for (int i = 0; i < 4; i++) color += u.light[i].place.xyzz * sin(v * i + v.yzwx);"
    assume = [f"u.light[{at}].place=0,0,0" for at in range(4)]
    result = optimized(spirv := shader(body), assume=assume, guard=True, bind="1:0")
    assert "preamble" in result.passes["shader.spv"]
    assert len(result.manifest.assumed.values) == 12
    assert not ops(result.spirv)["BitwiseOr"]
    assert_equal(verifier, spirv, result)


def test_a_position_stays_out_of_the_guard(verifier):
    body = f"color = u.weight * {HEAVY}; gl_Position = v * u.tint + u.weight; color += u.weight * tan(v);"
    result = optimized(spirv := shader(body, "vert"), assume="u.weight=0", guard=True)
    module = decode(result.spirv)
    assert ops(result.spirv)["SelectionMerge"] == 1
    assert not {Op.Phi, Op.BranchConditional} & {
        value.op for value in position_expression(module, position_outputs(module))
    }
    assert_equal(verifier, spirv, result)


@pytest.mark.parametrize("missing", ["u.weight == 0", "push.scale == 0", "u.mode == 7"])
def test_verify_catches_a_word_that_the_guard_forgets(verifier, missing):
    general = "color = v + u.weight * sin(v) + push.scale * cos(v) + float(u.mode);"
    tests = " && ".join(test for test in ("u.weight == 0", "push.scale == 0", "u.mode == 7") if test != missing)
    result = optimized(shader(general), assume=f"{ASSUMED},u.mode=7", guard=True, passes="specialize")
    wrong = shader(f"if ({tests}) color = v + 7.0; else {general}")
    verdict = verdict_on(verifier, shader(general), result._replace(modules={"shader.spv": wrong}))
    assert verdict.outcome == "differs"
    assert missing.split()[0] in verdict.reason


def test_verify_runs_the_fast_path(verifier):
    general = "color = v + u.weight * sin(v);"
    result = optimized(shader(general), assume="u.weight=0.8125", guard=True, passes="specialize")
    wrong = shader(f"if (floatBitsToUint(u.weight) == 0x3f500000u) color = v; else {general}")
    assert verdict_on(verifier, shader(general), result._replace(modules={"shader.spv": wrong})).outcome == "differs"
