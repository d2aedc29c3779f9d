"""Expands library functions whose definitions hide uniform work, such as the division inside `smoothstep`."""

import math
from collections.abc import Callable

from predraw.passes.preamble.regroup.rewriter import Rewriter, total_words
from predraw.spirv import Instruction, Op


def _smooth_step(rewriter: Rewriter, value: Instruction) -> None:
    low, high, x = value.args
    if not (rewriter.is_per_draw(low) and rewriter.is_per_draw(high) and any(map(rewriter.is_uniform, (low, high)))):
        return
    rewriter.start(value)
    scale = rewriter.reciprocal(rewriter.hidden(rewriter.binary(Op.FSub, high, low)))
    zero, one, minus_two, three = (rewriter.module.float_constant(value.type, number) for number in (0, 1, -2, 3))
    t = rewriter.emit(Op.GlslFClamp, value.type, rewriter.multiply(rewriter.binary(Op.FSub, x, low), scale), zero, one)
    curve = rewriter.multiply(t, rewriter.multiply(t, rewriter.binary(Op.FAdd, rewriter.multiply(t, minus_two), three)))
    rewriter.finish("took the division out of smoothstep", curve, 0)


def _modulo(rewriter: Rewriter, value: Instruction) -> None:
    x, divisor = value.args
    if not rewriter.is_uniform(divisor):
        return
    rewriter.start(value)
    quotient = rewriter.multiply(x, rewriter.reciprocal(divisor))
    whole = rewriter.emit(Op.GlslFloor if value.op == Op.FMod else Op.GlslTrunc, value.type, quotient)
    rewriter.finish("took the division out of mod", rewriter.binary(Op.FSub, x, rewriter.multiply(divisor, whole)), 0)


def _mix(rewriter: Rewriter, value: Instruction) -> None:
    first, second, share = value.args
    known = [rewriter.is_per_draw(arg) for arg in value.args]
    uniform = [arg for arg in value.args if rewriter.is_uniform(arg)]
    gain = value.type.components * rewriter.prices.varying.costs.float
    if sum(known) < 2 or not uniform:
        return
    if not known[2]:
        rewriter.start(value)
        span = rewriter.hidden(rewriter.binary(Op.FSub, second, first))
        result = rewriter.binary(Op.FAdd, rewriter.multiply(share, span), first)
        rewriter.finish("took the difference out of mix", result, 0)
    elif rewriter.is_uniform(share) and rewriter.is_worthwhile(gain, value.type.components + 1, total_words(uniform)):
        rewriter.start(value)
        if share.op == Op.CompositeConstruct and all(arg is share.args[0] and arg.type.is_scalar for arg in share.args):
            share = share.args[0]
        rest = rewriter.binary(Op.FSub, rewriter.module.float_constant(share.type, 1), share)
        result = rewriter.binary(Op.FAdd, rewriter.multiply(first, rest), rewriter.multiply(second, share))
        rewriter.finish("took the uniform side out of mix", result, gain)


def _power(rewriter: Rewriter, value: Instruction) -> None:
    base, exponent = value.args
    if rewriter.is_uniform(base):
        rewriter.start(value)
        logarithm = rewriter.hidden(rewriter.emit(Op.GlslLog2, base.type, base))
        result = rewriter.emit(Op.GlslExp2, value.type, rewriter.multiply(exponent, logarithm))
        rewriter.finish("took the logarithm out of pow", result, 0)


def _exponential(rewriter: Rewriter, value: Instruction) -> None:
    """GPUs only have `exp2`, so `exp(x * u)` multiplies twice."""
    product = value.args[0]
    if (
        product.op != Op.FMul
        or len(product.users) > 1
        or not rewriter.may_change(product)
        or product in rewriter.results
    ):
        return
    x, factor = sorted(product.args, key=rewriter.is_uniform)
    gain = value.type.components * rewriter.prices.varying.costs.float
    if rewriter.is_uniform(factor) and product.block is value.block:
        rewriter.start(value)
        scale = rewriter.multiply(factor, rewriter.module.float_constant(value.type, math.log2(math.e)))
        result = rewriter.emit(Op.GlslExp2, value.type, rewriter.multiply(x, scale))
        rewriter.finish("folded the base of exp into a uniform factor", result, gain)


FORMULAS: dict[int, Callable[[Rewriter, Instruction], None]] = {
    Op.GlslSmoothStep: _smooth_step,
    Op.FMod: _modulo,
    Op.FRem: _modulo,
    Op.GlslFMix: _mix,
    Op.GlslPow: _power,
    Op.GlslExp: _exponential,
}
