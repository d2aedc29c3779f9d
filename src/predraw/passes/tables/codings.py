"""Ways to stand for each element of a column by a short code, from which its exact bits can be computed."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from predraw.passes.tables.formula import Formula, ValueType, apply, constant, plus, times
from predraw.spirv import Op, bits_to_float, float_to_bits, to_signed

_MAX_DENOMINATOR = 1 << 12
_EXACT_INTEGERS = {16: 1 << 11, 32: 1 << 24}


class Column:
    """The bits of one scalar in every element that an index can pick. Interned, so equal columns are one object."""

    def __init__(self, width: int, is_float: bool, values: tuple[int, ...]) -> None:
        self.width = width
        """1 for booleans, and at most 32."""
        self.is_float, self.values = is_float, values

    @cached_property
    def distinct(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(self.values))

    @property
    def first(self) -> Formula:
        return constant(self.values[0], ValueType.BOOL if self.width == 1 else ValueType.WORD)


class Coding(NamedTuple):
    codes: dict[int, int]
    """The code of each distinct value."""
    decode: Callable[[Formula], Formula]
    """Gives a float, or a word whose low bits are the element's."""
    is_signed: bool = False
    is_scaled: bool = False
    """Whether a common factor was divided out, which Mesa does not do."""

    @property
    def width(self) -> int:
        """The bits that a code needs."""
        low, high = min(self.codes.values()), max(self.codes.values())
        return max(high, ~low, 0).bit_length() + 1 if self.is_signed else max(high.bit_length(), 1)


def codings_of(column: Column, *, float_arithmetic: bool, halves: bool = True) -> Iterator[Coding]:
    """The plain bits first. Without `float_arithmetic`, decoding uses integer operations alone."""
    values = column.distinct
    yield Coding({value: value for value in values}, lambda code: code)
    if column.is_float and float_arithmetic:
        yield from _fractions(column)
        yield from _halves(column) if halves else ()
    signed = {value: to_signed(value, column.width) for value in values}
    if column.width > 1 and min(signed.values()) < 0:
        yield from _integers(signed, lambda number: number)
    yield from _integers({value: value for value in values}, lambda number: number, has_plain=False)


def _integers(
    numbers: dict[int, int], finish: Callable[[Formula], Formula], *, has_plain: bool = True
) -> Iterator[Coding]:
    """Codings in which a value's number is `minimum + scale * code`."""
    low = min(numbers.values())
    minimums = (0, low) if low >= 0 else (low,)
    scaled = [(minimum, math.gcd(*(number - minimum for number in numbers.values())) or 1) for minimum in minimums]
    for minimum, scale in dict.fromkeys([(minimum, 1) for minimum in minimums] + scaled):
        if has_plain or (minimum, scale) != (0, 1):
            yield _scaled(numbers, minimum, scale, finish)
    if low < 0:
        yield Coding(numbers, finish, is_signed=True)


def _scaled(numbers: dict[int, int], minimum: int, scale: int, finish: Callable[[Formula], Formula]) -> Coding:
    codes = {value: (number - minimum) // scale for value, number in numbers.items()}
    return Coding(codes, lambda code: finish(plus(times(code, scale), minimum)), is_scaled=scale > 1)


def _fractions(column: Column) -> Iterator[Coding]:
    """Floats that are all `n / d` for one power of two `d`. Converting and scaling them never rounds."""
    width = column.width
    floats = {value: bits_to_float(value, width) for value in column.distinct}
    if 1 << width - 1 in floats or not all(map(math.isfinite, floats.values())):
        return
    denominator = max(number.as_integer_ratio()[1] for number in floats.values())
    if denominator > _MAX_DENOMINATOR or max(map(abs, floats.values())) * denominator > _EXACT_INTEGERS[width]:
        return
    type = ValueType.FLOAT if width == 32 else ValueType.HALF

    def finish(numerator: Formula) -> Formula:
        whole = apply(Op.ConvertSToF, numerator, type=type)
        scale = constant(float_to_bits(1 / denominator, width), type)
        return apply(Op.FMul, whole, scale, type=type) if denominator > 1 else whole

    yield from _integers({value: int(number * denominator) for value, number in floats.items()}, finish)


def _halves(column: Column) -> Iterator[Coding]:
    """32-bit floats that are zero or normal 16-bit floats. A device may flush the others, or drop a zero's sign."""
    if column.width != 32:
        return
    codes = {}
    for value in column.distinct:
        half = float_to_bits(bits_to_float(value, 32), 16)
        if value and (half >> 10 & 31 in (0, 31) or float_to_bits(bits_to_float(half, 16), 32) != value):
            return
        codes[value] = half

    def decode(code: Formula) -> Formula:
        pair = apply(Op.GlslUnpackHalf2x16, code, type=ValueType.FLOAT_PAIR)
        return apply(Op.CompositeExtract, pair, type=ValueType.FLOAT)

    yield Coding(codes, decode)
