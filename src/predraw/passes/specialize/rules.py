"""The identities that known values bring into play. Sources seldom multiply by 0 or 1, but their data often does."""

from predraw.rewrite import Rule, RuleTable, Variable
from predraw.semantics import FloatLevel
from predraw.spirv import Op

EXACT, DEFAULT = FloatLevel.EXACT, FloatLevel.DEFAULT
x, y = Variable("x"), Variable("y")

RULES = RuleTable(
    Rule("integer-plus-zero", (Op.IAdd, x, 0), x, EXACT, commutes=True),
    Rule("integer-minus-zero", (Op.ISub, x, 0), x, EXACT),
    Rule("integer-times-zero", (Op.IMul, x, 0), 0, EXACT, commutes=True),
    Rule("integer-times-one", (Op.IMul, x, 1), x, EXACT, commutes=True),
    Rule("unsigned-over-one", (Op.UDiv, x, 1), x, EXACT),
    Rule("unsigned-modulo-one", (Op.UMod, x, 1), 0, EXACT),
    Rule("signed-modulo-one", (Op.SMod, x, 1), 0, EXACT),
    Rule("signed-remainder-one", (Op.SRem, x, 1), 0, EXACT),
    Rule("bits-and-none", (Op.BitwiseAnd, x, 0), 0, EXACT, commutes=True),
    Rule("bits-and-all", (Op.BitwiseAnd, x, -1), x, EXACT, commutes=True),
    Rule("bits-or-none", (Op.BitwiseOr, x, 0), x, EXACT, commutes=True),
    Rule("below-zero", (Op.ULessThan, x, 0), False, EXACT),
    Rule("zero-above", (Op.UGreaterThan, 0, x), False, EXACT),
    Rule("at-least-zero", (Op.UGreaterThanEqual, x, 0), True, EXACT),
    # These give the same number for every `x`. Only the sign of a zero, or the flushing of a denormal, can differ.
    Rule("times-one", (Op.FMul, x, 1.0), x, DEFAULT, commutes=True),
    Rule("scaled-by-one", (Op.VectorTimesScalar, x, 1.0), x, DEFAULT),
    Rule("over-one", (Op.FDiv, x, 1.0), x, DEFAULT),
    Rule("plus-zero", (Op.FAdd, x, 0.0), x, DEFAULT, commutes=True),
    Rule("plus-negative-zero", (Op.FAdd, x, -0.0), x, DEFAULT, commutes=True),
    Rule("minus-zero", (Op.FSub, x, 0.0), x, DEFAULT),
    # These give the same number for every finite `x`. Where the source made a NaN of an infinity or a NaN, they give
    # what a weight of zero was meant to. `protection` keeps them from shaders that test for such values.
    Rule("times-zero", (Op.FMul, x, 0.0), 0.0, DEFAULT, commutes=True),
    Rule("times-negative-zero", (Op.FMul, x, -0.0), 0.0, DEFAULT, commutes=True),
    Rule("scaled-by-zero", (Op.VectorTimesScalar, x, 0.0), 0.0, DEFAULT),
    Rule("zeros-scaled", (Op.VectorTimesScalar, 0.0, x), 0.0, DEFAULT),
    Rule("zero-over", (Op.FDiv, 0.0, x), 0.0, DEFAULT),
    Rule("dot-zero", (Op.Dot, x, 0.0), 0.0, DEFAULT, commutes=True),
    Rule("matrix-times-zero", (Op.MatrixTimesVector, x, 0.0), 0.0, DEFAULT),
    Rule("zero-times-matrix", (Op.VectorTimesMatrix, 0.0, x), 0.0, DEFAULT),
    Rule("fma-zero", (Op.GlslFma, x, 0.0, y), y, DEFAULT),
    Rule("zero-fma", (Op.GlslFma, 0.0, x, y), y, DEFAULT),
    Rule("mix-none", (Op.GlslFMix, x, y, 0.0), x, DEFAULT),
    # These give the true result, which a device only comes near.
    Rule("mix-all", (Op.GlslFMix, x, y, 1.0), y, DEFAULT),
    Rule("mix-same", (Op.GlslFMix, x, x, y), x, DEFAULT),
    Rule("first-power", (Op.GlslPow, x, 1.0), x, DEFAULT),
    Rule("power-of-one", (Op.GlslPow, 1.0, x), 1.0, DEFAULT),
    Rule("exp-zero", (Op.GlslExp, 0.0), 1.0, DEFAULT),
    Rule("exp2-zero", (Op.GlslExp2, 0.0), 1.0, DEFAULT),
    Rule("sqrt-zero", (Op.GlslSqrt, 0.0), 0.0, DEFAULT),
    Rule("sin-zero", (Op.GlslSin, 0.0), 0.0, DEFAULT),
    Rule("cos-zero", (Op.GlslCos, 0.0), 1.0, DEFAULT),
)
