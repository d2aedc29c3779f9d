"""The table of regroupings. `predraw.rewrite` says how to read it."""

import math

from predraw.passes.preamble.regroup.division import divide_by_multiplying
from predraw.passes.preamble.regroup.matrices import multiply_out, split_product
from predraw.passes.preamble.regroup.regrouper import MATRIX_PRODUCTS, Regrouper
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


EXACT, DEFAULT, FAST = FloatLevel.EXACT, FloatLevel.DEFAULT, FloatLevel.FAST
hidden, multiply, reciprocal = Regrouper.hidden, Regrouper.multiply, Regrouper.reciprocal
x, y, u = Variable("x"), Variable("y"), Variable("u", Regrouper.is_uniform)
v = Variable("v", lambda regrouper, value: not regrouper.is_per_draw(value))
low, high = Variable("low", Regrouper.is_per_draw), Variable("high", Regrouper.is_per_draw)
span = (hidden, (Op.FSub, high, low))
scale = (reciprocal, span)
ramp = (Op.GlslFClamp, (Op.FMul, (Op.FSub, x, low), scale), 0.0, 1.0)
quotient, weight = (Op.FMul, x, (reciprocal, u)), (_scalar_if_repeated, u)

# Merged, each term is still a coordinate times a column, so the result is the exact one for a vector that is off by a
# few roundings. Translations cancel once, before they meet the vertex. A projection is never merged into the others.
_MATRIX_CHAIN = Search(
    "matrix-chain", MATRIX_PRODUCTS, multiply_out, DEFAULT, "multiplied the uniform matrices of a chain first"
)

POSITION_RULES = RuleTable(_MATRIX_CHAIN)
"""Those that may change a position. Each must ask `Regrouper.users` for a value's users."""

# Below FAST, no float rule touches a value that can reach a jump: see `Regrouper.may_change`.
RULES = RuleTable(
    # Integers wrap, so every order gives the same bits.
    Search("integer-division", DIVISIONS, divide_by_multiplying, EXACT,
           "replaced an integer division by a multiplication"),
    Search("integer-sum", (Op.IAdd, Op.ISub), gather_terms, EXACT, "gathered the uniform terms of a sum"),
    Search("integer-product", (Op.IMul,), gather_factors, EXACT, "gathered the uniform factors of a product"),

    # Any two terms may be large and cancel, whatever their signs look like, and only the source knows which.
    Search("sum", SUMS, gather_terms, FAST, "gathered the uniform terms of a sum"),
    # Nothing cancels in a product, so each step adds the same relative error in any order, if it stays in range.
    Search("product", FLOAT_FACTORS, gather_factors, DEFAULT, "gathered the uniform factors of a product"),
    # Two roundings are within the 2.5 units in the last place that Vulkan gives a division, and are how GPUs divide.
    Search("reciprocal", FLOAT_FACTORS, invert_divisor, DEFAULT, "multiplied by a uniform's reciprocal"),
    # `(V * M) * v` is how a program makes large translations cancel before they meet the vertex.
    Search("matrix-split", MATRIX_PRODUCTS, split_product, FAST,
           "multiplied the vector by each of the matrices in turn"),
    _MATRIX_CHAIN,

    # Library functions whose definitions hide uniform work.
    # This is the definition, with a reciprocal. In this order, a ramp that ends just under 1 still gives exactly 1.
    Rule("smoothstep", (Op.GlslSmoothStep, low, high, x),
         [scale, (Op.FMul, (Op.FMul, ramp, ramp), (Op.FAdd, (Op.FMul, ramp, -2.0), 3.0))],
         DEFAULT, "took the division out of smoothstep", where=_has_uniform_end),
    # These round a quotient, so `mod(41, 41)` becomes 41.
    Rule("mod", (Op.FMod, x, u), (Op.FSub, x, (Op.FMul, u, (Op.GlslFloor, quotient))),
         FAST, "took the division out of mod"),
    Rule("remainder", (Op.FRem, x, u), (Op.FSub, x, (Op.FMul, u, (Op.GlslTrunc, quotient))),
         FAST, "took the division out of mod"),
    # A new difference can swallow the smaller end: `mix(1e9, 5, 1)` becomes 0.
    Rule("mix-ends", (Op.GlslFMix, low, high, v), (Op.FAdd, (Op.FMul, v, span), low),
         FAST, "took the difference out of mix", where=_has_uniform_end),
    # These two are the definitions, operation for operation, by which Vulkan gives them their precision.
    Rule("mix-side", (Op.GlslFMix, x, y, u), (Op.FAdd, (multiply, x, (Op.FSub, 1.0, weight)), (multiply, y, weight)),
         DEFAULT, "took the uniform side out of mix", where=_has_per_draw_end, saves=1, stores=lambda size: size + 1),
    Rule("pow", (Op.GlslPow, u, x), (Op.GlslExp2, (Op.FMul, x, (hidden, (Op.GlslLog2, u)))),
         DEFAULT, "took the logarithm out of pow"),
    # GPUs only have `exp2`, so `exp(x * u)` multiplies twice. This is the same product of three in another order.
    Rule("exp", (Op.GlslExp, (Op.FMul, x, u)), (Op.GlslExp2, (Op.FMul, x, (Op.FMul, u, math.log2(math.e)))),
         DEFAULT, "folded the base of exp into a uniform factor", commutes=True, saves=1),
)  # fmt: skip
