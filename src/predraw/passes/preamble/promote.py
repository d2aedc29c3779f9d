"""The `promote` pass: read a constant from the uniforms where an instruction cannot hold it for free.

    y = fma(y, x, 0.42318);                    // before: on Intel, a move and a register
    y = fma(y, x, predraw_uniforms.value3);    // after

A float and its negative share a slot, and uses inside loops weigh more. Only operands are touched that a driver would
not fold further: never a divisor, an exponent, a bound or an address. The idea comes from the authors of Mesa's
compiler for Apple's GPUs.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from predraw.passes.preamble.analysis import Analysis
from predraw.passes.settings import Settings
from predraw.semantics import PRODUCTS, SUMS
from predraw.spirv import (
    Builder,
    Decoration,
    ImageOperands,
    Instruction,
    Module,
    Op,
    Type,
    bits_to_float,
    constant_bits,
    float_to_bits,
    to_signed,
)
from predraw.spirv.ir import CONSTANTS
from predraw.targets.uniforms import PromoteCosts

_TAKE_UNIFORMS = frozenset(
    {
        *SUMS, Op.FMul, Op.VectorTimesScalar, Op.GlslFma, Op.Dot, Op.GlslFMin, Op.GlslFMax, Op.GlslFClamp,
        Op.FOrdLessThan, Op.FOrdGreaterThan, Op.FOrdLessThanEqual, Op.FOrdGreaterThanEqual, Op.BitwiseXor,
        Op.ImageSampleExplicitLod,
    }
)  # fmt: skip
_MINIFLOATS = frozenset((16 + m) * 2.0 ** (e - 7) if e else m / 64 for e in range(8) for m in range(16))
_ORDINARY, _FACTOR, _ADDEND, _LOD = range(4)


class Use(NamedTuple):
    """One component of one operand."""

    user: Instruction
    operand: int
    component: int
    is_negated: bool
    reach: int | None
    """The operand can only read the first so many bytes of the storage."""


class Promotion(NamedTuple):
    """A scalar constant that is worth a slot."""

    type: Type
    bits: int
    uses: list[Use]
    benefit: float
    rank: float
    """The weighted number of uses, which orders constants of equal benefit."""

    @property
    def key(self) -> tuple[Type, int]:
        return self.type, self.bits


def find_promotions(analysis: Analysis) -> list[Promotion]:
    settings = analysis.stage.settings
    uniformity, mobility, prices = analysis.uniformity, analysis.mobility, analysis.prices
    if not may_promote(settings):
        return []
    costs = settings.target.promote
    uses: dict[tuple[Type, int], list[Use]] = {}
    for user in uniformity.function.instructions():
        if user.op not in _TAKE_UNIFORMS or user in uniformity.states or user in mobility.frozen or not user.users:
            continue
        if user in analysis.position.pinned:
            continue
        for operand, role in () if prices.defaults.is_idle(user) else _constant_operands(user):
            type, bits = user.args[operand].type.scalar, constant_bits(user.args[operand])
            if type.width != 32 or type.width in mobility.controlled_widths:
                continue
            for component, word in enumerate(bits if isinstance(bits, tuple) else (bits,)):
                if isinstance(word, int) and not _is_free(costs, type, word, role):
                    is_negated = type.is_float and bool(word >> 31) and role != _LOD
                    use = Use(user, operand, component, is_negated, costs.lod_reach if role == _LOD else None)
                    uses.setdefault((type, word ^ is_negated << 31), []).append(use)
    found = []
    for (type, bits), places in uses.items():
        rank = sum(prices.weight(use.user) for use in places)
        benefit = costs.per_constant + _gain_per_use(settings) * rank - prices.storage.load
        if benefit > prices.storage.min_benefit or "promote" in settings.forced:
            found.append(Promotion(type, bits, places, max(benefit, 0), rank))
    return found


def apply_promotion(module: Module, uses: list[Use], read: Callable[[Builder], Instruction]) -> None:
    for user, operand, component, is_negated, _ in uses:
        builder = Builder(module, user)
        value = read(builder)
        if is_negated:
            value = builder.emit(Op.FNegate, value.type, value)
        whole = user.args[operand]
        if not whole.type.is_scalar:
            value = builder.emit(Op.CompositeInsert, whole.type, value, whole, literals=(component,))
        user.set_arg(operand, value)


def may_promote(settings: Settings) -> bool:
    """Whether the target's costs leave anything to gain."""
    gain = settings.target.promote.per_constant + _gain_per_use(settings)
    return "promote" in settings.enabled and ("promote" in settings.forced or gain > 0)


def _gain_per_use(settings: Settings) -> float:
    return settings.target.promote.per_use_size if settings.prefer == "size" else settings.target.promote.per_use


def _constant_operands(user: Instruction) -> Iterator[tuple[int, int]]:
    """The index and the role of each."""
    args, op = user.args, user.op
    for index, arg in enumerate(args):
        if arg.op not in CONSTANTS:
            continue
        if op == Op.ImageSampleExplicitLod:
            if index == 2 and user.literals[0] & ImageOperands.Lod:
                yield index, _LOD
        elif op == Op.GlslFma:
            yield index, _ADDEND if index == 2 else _FACTOR
        elif op == Op.Dot:
            yield index, _FACTOR
        elif op in SUMS or op in PRODUCTS:
            other = args[1 - index]
            # The driver merges `(x + a) + b` and `(x * a) * b`, if it can see both constants.
            if not any(_is_like(user, neighbour) and _has_constant(neighbour) for neighbour in (other, *user.users)):
                yield index, _fused_role(user, other)
        else:
            yield index, _ORDINARY


def _is_like(first: Instruction, second: Instruction) -> bool:
    return second.op in (SUMS if first.op in SUMS else PRODUCTS)


def _has_constant(value: Instruction) -> bool:
    return any(arg.op in CONSTANTS for arg in value.args)


def _feeds_only_sums(value: Instruction) -> bool:
    return all(user.op in SUMS for user in value.users)


def _fused_role(user: Instruction, other: Instruction) -> int:
    """The role that a constant in a sum or a product has once the driver has made multiply-adds."""
    if user.has(Decoration.NoContraction):
        return _ORDINARY
    if user.op in SUMS:
        return _ADDEND if other.op in PRODUCTS and _feeds_only_sums(other) else _ORDINARY
    return _FACTOR if _feeds_only_sums(user) else _ORDINARY


def _is_free(costs: PromoteCosts, type: Type, bits: int, role: int) -> bool:
    if role == _LOD and not costs.lod_reach:
        return True
    if costs.only_multiply_add and role not in (_FACTOR, _ADDEND):
        return True
    if not type.is_float:
        return costs.free_integers[0] <= to_signed(bits, 32) <= costs.free_integers[1] or bits == 0xFFFFFFFF
    size = abs(bits_to_float(bits, 32))
    # Drivers simplify arithmetic on 0 and 1, and a negation could change a NaN's or a denormal's bits.
    if size in (0, 1) or not 2.0**-126 <= size < 2.0**128:
        return True
    if costs.half_addends and role == _ADDEND and bits_to_float(float_to_bits(size, 16), 16) == size:
        return True
    is_listed = any(float_to_bits(number, 32) == bits & 0x7FFFFFFF for number in costs.free_floats)
    return is_listed or (costs.free_minifloats and size in _MINIFLOATS)
