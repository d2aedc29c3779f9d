"""The table of regroupings. `predraw.rewrite` says how to read it."""

import math

from predraw.passes.preamble.regroup.division import divide_by_multiplying
from predraw.passes.preamble.regroup.matrices import MATRIX_PRODUCTS, multiply_out, split_product
from predraw.passes.preamble.regroup.regrouper import Regrouper
from predraw.passes.preamble.regroup.terms import FLOAT_FACTORS, gather_factors, gather_terms, invert_divisor
from predraw.rewrite import Rule, RuleTable, Search, Variable
from predraw.semantics import DIVISIONS, SUMS, FloatLevel
from predraw.spirv import Instruction, Op


def _has_uniform_end(regrouper: Regrouper, value: Instruction) -> bool:
    return any(map(regrouper.is_uniform, value.args[:2]))


def _has_per_draw_end(regrouper: Regrouper, mix: Instruction) -> bool:
    return any(map(regrouper.is_per_draw, mix.args[:2]))


def _scalar_if_repeated(_: Regrouper, value: Instruction) -> Instruction:
    is_repeated = value.op == Op.CompositeConstruct and len(set(value.args)) == 1 and value.args[0].type.is_scalar
    return value.args[0] if is_repeated else value


EXACT, FAST = FloatLevel.EXACT, FloatLevel.FAST
hidden, multiply, reciprocal = Regrouper.hidden, Regrouper.multiply, Regrouper.reciprocal
x, y, u = Variable("x"), Variable("y"), Variable("u", Regrouper.is_uniform)
v = Variable("v", lambda regrouper, value: not regrouper.is_per_draw(value))
low, high = Variable("low", Regrouper.is_per_draw), Variable("high", Regrouper.is_per_draw)
span = (hidden, (Op.FSub, high, low))
scale = (reciprocal, span)
ramp = (Op.GlslFClamp, (Op.FMul, (Op.FSub, x, low), scale), 0.0, 1.0)
quotient, weight = (Op.FMul, x, (reciprocal, u)), (_scalar_if_repeated, u)

RULES = RuleTable(
    # Integers wrap, so every order gives the same bits.
    Search("integer-division", DIVISIONS, divide_by_multiplying, EXACT,
           "replaced an integer division by a multiplication"),
    Search("integer-sum", (Op.IAdd, Op.ISub), gather_terms, EXACT, "gathered the uniform terms of a sum"),
    Search("integer-product", (Op.IMul,), gather_factors, EXACT, "gathered the uniform factors of a product"),

    Search("sum", SUMS, gather_terms, FAST, "gathered the uniform terms of a sum"),
    Search("product", FLOAT_FACTORS, gather_factors, FAST, "gathered the uniform factors of a product"),
    Search("reciprocal", FLOAT_FACTORS, invert_divisor, FAST, "multiplied by a uniform's reciprocal"),
    Search("matrix-split", MATRIX_PRODUCTS, split_product, FAST,
           "multiplied the vector by each of the matrices in turn"),
    Search("matrix-chain", MATRIX_PRODUCTS, multiply_out, FAST, "multiplied the uniform matrices of a chain first"),

    # Library functions whose definitions hide uniform work.
    Rule("smoothstep", (Op.GlslSmoothStep, low, high, x),
         [scale, (Op.FMul, ramp, (Op.FMul, ramp, (Op.FAdd, (Op.FMul, ramp, -2.0), 3.0)))],
         FAST, "took the division out of smoothstep", where=_has_uniform_end),
    Rule("mod", (Op.FMod, x, u), (Op.FSub, x, (Op.FMul, u, (Op.GlslFloor, quotient))),
         FAST, "took the division out of mod"),
    Rule("remainder", (Op.FRem, x, u), (Op.FSub, x, (Op.FMul, u, (Op.GlslTrunc, quotient))),
         FAST, "took the division out of mod"),
    Rule("mix-ends", (Op.GlslFMix, low, high, v), (Op.FAdd, (Op.FMul, v, span), low),
         FAST, "took the difference out of mix", where=_has_uniform_end),
    Rule("mix-side", (Op.GlslFMix, x, y, u), (Op.FAdd, (multiply, x, (Op.FSub, 1.0, weight)), (multiply, y, weight)),
         FAST, "took the uniform side out of mix", where=_has_per_draw_end, saves=1, stores=lambda size: size + 1),
    Rule("pow", (Op.GlslPow, u, x), (Op.GlslExp2, (Op.FMul, x, (hidden, (Op.GlslLog2, u)))),
         FAST, "took the logarithm out of pow"),
    # GPUs only have `exp2`, so `exp(x * u)` multiplies twice.
    Rule("exp", (Op.GlslExp, (Op.FMul, x, u)), (Op.GlslExp2, (Op.FMul, x, (Op.FMul, u, math.log2(math.e)))),
         FAST, "folded the base of exp into a uniform factor", commutes=True, saves=1),
)  # fmt: skip
