"""Reads coordinates as sums, and finds the cheapest way for lane `i` to compute the `i`th of several."""

from collections.abc import Sequence
from typing import NamedTuple

from predraw.spirv import Builder, Instruction, Op, constant_bits
from predraw.spirv.ir import CONSTANTS

_MASK = 0xFFFFFFFF
_MAX_DEPTH = 6
# `lane * ceil(2**10 / columns) >> 10` is `lane // columns` while `lane * columns` is below 2**10.
_RECIPROCAL_BITS = 10
_GRID_PICKS = 2


class Sum(NamedTuple):
    """One 32-bit component of a coordinate: some components of other values, plus a number."""

    terms: tuple[tuple[Instruction, int], ...]
    offset: int

    def plus(self, other: "Sum") -> "Sum":
        return Sum(self.terms + other.terms, (self.offset + other.offset) & _MASK)


class Grid(NamedTuple):
    """Lane `i` has `first + step * i + jump * (i // columns)`. With no jump, that is an evenly spaced run."""

    first: int
    step: int
    columns: int
    jump: int


def as_sum(value: Instruction, component: int, depth: int = _MAX_DEPTH) -> Sum:
    """A component of a 32-bit integer scalar or vector."""
    op, args = value.op, value.args
    if op in CONSTANTS:
        bits = constant_bits(value)
        number = bits[component] if isinstance(bits, tuple) else bits
        if isinstance(number, int):
            return Sum((), number)
    elif depth == 0:
        pass
    elif op == Op.IAdd:
        return as_sum(args[0], component, depth - 1).plus(as_sum(args[1], component, depth - 1))
    elif op == Op.ISub and not (right := as_sum(args[1], component, depth - 1)).terms:
        return as_sum(args[0], component, depth - 1).plus(Sum((), -right.offset))
    elif op == Op.Bitcast and args[0].type.is_integer and args[0].type.width == 32:
        return as_sum(args[0], component, depth - 1)
    elif op == Op.CompositeExtract and args[0].type.op == Op.TypeVector:
        return as_sum(args[0], value.literals[0], depth - 1)
    elif op == Op.CompositeConstruct:
        parts = [(part, at) for part in args for at in range(part.type.components)]
        return as_sum(*parts[component], depth - 1)
    return Sum(((value, component),), 0)


def picks(sums: Sequence[Sum]) -> int:
    """How many selections, or the like in other work, it takes for each lane to get its own of these."""
    if (grid := _grid(sums)) is None:
        return len(sums) - 1
    return _GRID_PICKS if grid.jump else 0


def for_lane(builder: Builder, sums: Sequence[Sum], lane: Instruction) -> Instruction:
    """`sums[lane]`, unsigned. `lane` must be in range."""
    if (grid := _grid(sums)) is not None:
        value = _total(builder, Sum(sums[0].terms, grid.first))
        if grid.step:
            value = builder.binary(Op.IAdd, builder.binary(Op.IMul, lane, grid.step), value)
        if grid.jump:
            scaled = builder.binary(Op.IMul, lane, -(-(1 << _RECIPROCAL_BITS) // grid.columns))
            row = builder.binary(Op.ShiftRightLogical, scaled, _RECIPROCAL_BITS)
            value = builder.binary(Op.IAdd, builder.binary(Op.IMul, row, grid.jump), value)
        return value
    shared = sums[0].terms if all(total.terms == sums[0].terms for total in sums) else ()
    choices = [_total(builder, Sum(total.terms[len(shared) :], total.offset)) for total in sums]
    value = choices.pop()
    for index, choice in enumerate(choices):
        value = builder.select(builder.compare(Op.IEqual, lane, index), choice, value)
    return builder.binary(Op.IAdd, value, _total(builder, Sum(shared, 0)))


def _grid(sums: Sequence[Sum]) -> Grid | None:
    if any(total.terms != sums[0].terms for total in sums):
        return None
    first, step = sums[0].offset, (sums[1].offset - sums[0].offset) & _MASK
    misses = [(total.offset - first - step * lane) & _MASK for lane, total in enumerate(sums)]
    columns, jump = next(((lane, miss) for lane, miss in enumerate(misses) if miss), (1, 0))
    fits = all(miss == (jump * (lane // columns)) & _MASK for lane, miss in enumerate(misses))
    return Grid(first, step, columns, jump) if fits else None


def _total(builder: Builder, parts: Sum) -> Instruction:
    total = builder.module.uint(parts.offset)
    for value, component in parts.terms:
        scalar = value if value.type.is_scalar else builder.extract(value, component)
        total = builder.binary(Op.IAdd, builder.bitcast(scalar, total.type), total)
    return total
