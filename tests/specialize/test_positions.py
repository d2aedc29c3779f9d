"""A position gets promised values alike in every shader, and guarded ones never."""

import pytest

from predraw.analysis.positions import position_expression, position_outputs
from predraw.spirv import Op, decode, op_name
from tests.specialize.shaders import assert_equal, ops, optimized, shader

POSITION = "vec4 q = v * u.weight + u.tint; if (u.mode == 1) q = sin(q); gl_Position = q * u.last;"
ASSUMED = "u.weight=0,u.tint=1,0,0,1,u.mode=0,u.last=0.3"


def position_code(spirv):
    """The position's arithmetic, with each constant operand."""
    module = decode(spirv)
    expression = position_expression(module, position_outputs(module))
    values = (value for value in module.functions[0].instructions() if value in expression and value.type.is_float)
    return [(op_name(value.op), [arg.literals for arg in value.args if arg.op == Op.Constant]) for value in values]


def test_a_position_gets_integers_zeros_and_ones_and_no_rules(verifier):
    result = optimized(spirv := shader(f"{POSITION} color = tan(v) * u.weight;", "vert"), assume=ASSUMED)
    counts = ops(result.spirv)
    assert (counts["Tan"], counts["Sin"], counts["VectorTimesScalar"]) == (0, 0, 2)
    # Only the vertex and `u.last` are still read.
    assert counts["Load"] == 2
    assert_equal(verifier, spirv, result)


@pytest.mark.parametrize(
    "rest",
    ["color = q;", "color = vec4(isnan(q));", "color = q + v + v;"],
)
def test_the_other_outputs_have_no_say(verifier, rest):
    prepass, colour = (shader(body, "vert") for body in (POSITION, POSITION + rest))
    result = optimized(colour, assume=ASSUMED)
    assert position_code(result.spirv) == position_code(optimized(prepass, assume=ASSUMED).spirv)
    assert_equal(verifier, colour, result)


def test_a_test_for_nan_beside_the_position_still_reads_the_zero():
    result = optimized(shader(f"{POSITION} color = vec4(isnan(q));", "vert"), assume=ASSUMED)
    assert ops(result.spirv)["VectorTimesScalar"] == 3


@pytest.mark.parametrize("options", [{"invariant_position": True}, {"invariant_position": True, "fast_math": True}])
def test_an_invariant_position_gets_nothing(options):
    spirv = shader(POSITION, "vert")
    assert optimized(spirv, assume=ASSUMED, **options).spirv == spirv


def test_fast_math_folds_a_position_like_any_value():
    assert not ops(optimized(shader(POSITION, "vert"), assume=ASSUMED, fast_math=True).spirv)["VectorTimesScalar"]


@pytest.mark.usefixtures("drivers")
def test_the_tuner_keeps_what_the_position_got():
    spirv = shader("gl_Position = v + u.weight;", "vert")
    options = {"assume": "u.weight=1", "target": "amd-rdna2"}
    assert optimized(spirv, tune=True, **options).spirv == optimized(spirv, **options).spirv != spirv
