"""Computes a column's elements from the index and a few immediates, with no memory.

`uint[](3, 1, 4, 1, 5, 9, 2, 6)[i]` becomes `0x62951413 >> 4 * i & 15`.
"""

import functools
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from predraw.passes.tables.codings import Coding, Column, codings_of
from predraw.passes.tables.formula import INDEX, Formula, Prices, apply, compare, constant, plus, times
from predraw.spirv import Op

MAX_WORDS = 8
"""How many immediates a chain of selects may choose from."""


class Packed(NamedTuple):
    formula: Formula
    method: str


class Packer:
    def __init__(self, prices: Prices, *, float_arithmetic: bool) -> None:
        self.prices = prices
        self.float_arithmetic = float_arithmetic
        self.pack = functools.cache(self._pack)

    def _pack(self, columns: tuple[Column, ...]) -> dict[Column, Packed] | None:
        """The cheapest formula of `INDEX` for each column, given the ones before. None if one does not fit."""
        chosen: dict[Column, Packed] = {}
        for column in columns:
            paid = [packed.formula for packed in chosen.values()][-4:]
            if not (options := list(self.candidates(column))):
                return None
            chosen[column] = min(options, key=lambda option: self.prices.total([option.formula], paid))
        return chosen

    def candidates(self, column: Column, index: Formula = INDEX) -> Iterator[Packed]:
        """Every formula that gives the column's exact bits. The simpler ones come first, and so win ties."""
        values, distinct = column.values, column.distinct
        if len(distinct) == 1:
            yield Packed(column.first, "a constant")
            return
        if len(distinct) == 2:
            yield from self._two_values(column, index)
        # A driver folds the shader's arithmetic into a select between two floats, but not into a decoding.
        has_codes = column.width > 1 and not (column.is_float and len(distinct) == 2)
        if has_codes and (len(distinct) * (len(distinct) - 1).bit_length() <= 32 * MAX_WORDS or _is_smooth(values)):
            for coding in codings_of(column, float_arithmetic=self.float_arithmetic, halves=self.prices.unpacks_halves):
                yield from self._coded(values, coding, index)
        if 2 < len(distinct) <= min(2 * MAX_WORDS, len(values) // 2):
            yield from self._palette(column, index)
        period = 1 << (len(values) - 1).bit_length()
        while all(value == values[at & period // 2 - 1] for at, value in enumerate(values)):
            period //= 2
        if period < len(values):
            shorter = Column(column.width, column.is_float, values[:period])
            yield from self.candidates(shorter, apply(Op.BitwiseAnd, index, period - 1))

    def _two_values(self, column: Column, index: Formula) -> Iterator[Packed]:
        values = column.values
        usual, rare = sorted(column.distinct, key=lambda value: -values.count(value))
        for marked, other in ((rare, usual), (usual, rare)):
            # A boolean needs no select if its true elements are the marked ones.
            if (marked == 1) if column.width == 1 else (marked == rare):
                for condition in self._conditions([int(value == marked) for value in values], index):
                    formula = condition if column.width == 1 else apply(Op.Select, condition, marked, other)
                    yield Packed(formula, "two values")

    def _conditions(self, marks: list[int], index: Formula) -> Iterator[Formula]:
        count = sum(marks)
        if count == 1:
            yield compare(Op.IEqual, index, marks.index(1))
        if count == len(marks) - 1:
            yield compare(Op.INotEqual, index, marks.index(0))
        first = marks.index(1)
        if all(marks[first:]):
            yield compare(Op.UGreaterThanEqual, index, first)
        elif all(marks[first : first + count]):
            yield compare(Op.ULessThan, plus(index, -first), count)
        for bit in self._fields(marks, 1, index):
            yield compare(Op.INotEqual, bit, 0)

    def _coded(self, values: Sequence[int], coding: Coding, index: Formula) -> Iterator[Packed]:
        codes = [coding.codes[value] for value in values]
        step = codes[1] - codes[0]
        if all(after - before == step for before, after in pairwise(codes)):
            line = apply(Op.ISub, codes[0], times(index, -step)) if step < 0 else plus(times(index, step), codes[0])
            yield Packed(coding.decode(line), "a linear formula")
        if self.prices.has_extract or not coding.is_signed:
            width = coding.width
            for code in self._fields(codes, width, index, signed=coding.is_signed):
                yield Packed(coding.decode(code), "selects" if code.op == Op.Select else f"{width}-bit fields")

    def _palette(self, column: Column, index: Formula) -> Iterator[Packed]:
        # Numbering values as they first occur lets the components of a vector share their codes.
        numbers = {value: number for number, value in enumerate(column.distinct)}
        palette = Column(column.width, column.is_float, column.distinct)
        for code in self._fields([numbers[value] for value in column.values], (len(numbers) - 1).bit_length(), index):
            for packed in self.candidates(palette, code):
                yield Packed(packed.formula, f"a palette of {len(numbers)}")

    def _fields(self, codes: Sequence[int], width: int, index: Formula, *, signed: bool = False) -> Iterator[Formula]:
        """Ways to get `codes[index]` out of words that hold a field for each. No field spans two words."""
        if not signed and (chain := _choose(codes, 1, index)) is not None:
            yield chain
        for stride in dict.fromkeys((1 << (width - 1).bit_length(), width)):
            per_word = 32 // stride
            if per_word < 2 or len(codes) > per_word * MAX_WORDS:
                continue
            starts = range(0, len(codes), per_word)
            mask = (1 << stride) - 1
            words = [
                sum((code & mask) << at * stride for at, code in enumerate(codes[start : start + per_word]))
                for start in starts
            ]
            word, start = _choose(words, per_word, index), _choose(starts, per_word, index)
            if word is None or start is None:
                continue
            if len(words) == 1:
                offset = times(index, stride)
            elif per_word.bit_count() == 1:
                offset = times(apply(Op.BitwiseAnd, index, per_word - 1), stride)
            else:
                offset = times(apply(Op.ISub, index, start), stride)
            yield self.prices.field(word, offset, stride, signed=signed)


def _choose(words: Sequence[int], per_word: int, index: Formula) -> Formula | None:
    """`words[index // per_word]`, with a select wherever one word differs from the next."""
    changes = [at for at in range(1, len(words)) if words[at] != words[at - 1]]
    if len(changes) >= MAX_WORDS:
        return None
    chosen = constant(words[-1])
    for at in reversed(changes):
        chosen = apply(Op.Select, compare(Op.ULessThan, index, at * per_word), words[at - 1], chosen)
    return chosen


def _is_smooth(values: Sequence[int]) -> bool:
    """Whether a column could be linear: as bits it rises or falls throughout, but for where its sign changes."""
    rises = [after > before for before, after in pairwise(values)]
    return sum(before != after for before, after in pairwise(rises)) <= 2
