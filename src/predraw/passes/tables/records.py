"""How columns lie in the buffer: one record for each element, with a field for each column."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from predraw.passes.tables.codings import Coding, Column, codings_of
from predraw.passes.tables.formula import INDEX, Formula, Prices, apply, constant, given, times
from predraw.spirv import Op

MAX_LOAD = 16
"""The bytes that one load can fetch."""


class Records(NamedTuple):
    data: bytes
    size: int
    """The bytes in a record: 1, 2, 4, 8, or a multiple of 16."""
    unit: int
    """The bytes in what is loaded. It is more than `size` where several records share a word."""
    formulas: dict[Column, Formula]
    """Of `INDEX`, and of `word(n)` for each word of the record."""


def word(number: int) -> Formula:
    return given(1 + number)


def word_number(formula: Formula) -> int | None:
    return formula.literal - 1 if formula.op == INDEX.op and formula != INDEX else None


class _Field(NamedTuple):
    column: Column
    coding: Coding
    width: int
    position: int


def layouts_of(
    columns: tuple[Column, ...], prices: Prices, narrow_units: tuple[int, ...], *, float_arithmetic: bool
) -> Iterator[Records]:
    """A word for each field, then narrower fields where the values allow. `narrow_units` may hold 1 and 2."""
    varied = [column for column in columns if len(column.distinct) > 1]
    fixed = {column: column.first for column in columns if len(column.distinct) == 1}
    codings_for = partial(codings_of, float_arithmetic=float_arithmetic, halves=prices.unpacks_halves)
    codings = {column: [(coding, coding.width) for coding in codings_for(column)] for column in varied}
    smallest = None
    for limit in (32, 16, 8) if varied else ():
        fields = _place([_narrowed(column, codings[column], limit, prices) for column in varied])
        used = (fields[-1].position + fields[-1].width) // 8
        size = 1 << (used - 1).bit_length() if used <= MAX_LOAD else -(-used // MAX_LOAD) * MAX_LOAD
        if smallest is not None and size >= smallest:
            continue
        smallest = size
        data = _bytes_of(fields, size)
        unit = min(size, MAX_LOAD) if size >= 4 or size in narrow_units else 4
        yield Records(data, size, unit, fixed | {field.column: _read(field, size, unit, prices) for field in fields})


def _narrowed(column: Column, codings: list[tuple[Coding, int]], limit: int, prices: Prices) -> _Field:
    """The column in a field of `limit` bits, or else of the next width that it fits."""
    for width in (width for width in (8, 16) if width >= limit):
        if fitting := [coding for coding, needed in codings if needed <= width]:
            best = min(fitting, key=lambda coding: prices.total([coding.decode(INDEX)]))
            return _Field(column, best, width, 0)
    return _Field(column, codings[0][0], 32, 0)


def _place(fields: list[_Field]) -> list[_Field]:
    """Widest first, so that none spans two words."""
    placed, position = [], 0
    for field in sorted(fields, key=lambda field: -field.width):
        placed.append(field._replace(position=position))
        position += field.width
    return placed


def _bytes_of(fields: list[_Field], size: int) -> bytes:
    records = [0] * len(fields[0].column.values)
    for column, coding, width, position in fields:
        codes, mask = coding.codes, (1 << width) - 1
        records = [
            record | (codes[value] & mask) << position for record, value in zip(records, column.values, strict=True)
        ]
    return b"".join(record.to_bytes(size, "little") for record in records)


def _read(field: _Field, size: int, unit: int, prices: Prices) -> Formula:
    code, offset = word(field.position // 32), constant(field.position % 32)
    if size < unit:
        start = times(apply(Op.BitwiseAnd, INDEX, unit // size - 1), 8 * size)
        offset = apply(Op.IAdd, start, offset) if field.position else start
    if field.width < 32 and (field.width < 8 * unit or field.coding.is_signed):
        code = prices.field(code, offset, field.width, signed=field.coding.is_signed)
    return field.coding.decode(code)
