"""What a table costs if it is left to the driver."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from predraw.analysis.memory import path_of
from predraw.passes.tables.codings import Column, codings_of
from predraw.passes.tables.data import Data, count_of, scalar_types
from predraw.passes.tables.finding import Lookup, Table
from predraw.passes.tables.formula import Prices
from predraw.passes.tables.records import MAX_LOAD
from predraw.spirv import NO_BLOCK, Block, Instruction, Op, Type
from predraw.spirv.ir import CONSTANTS
from predraw.spirv.layout import Rule, size_of

_SMALL_LENGTHS = range(4, 65)
_SMALL_BITS = 64


class Baseline(NamedTuple):
    price: float
    fills: float
    """The part of the price that goes on filling copies in scratch memory."""
    scratch: int
    """Their bytes."""
    is_packed: bool = False


def baseline_of(table: Table, lookups: list[Lookup], prices: Prices, runs: Callable[[Block], int]) -> Baseline:
    """The price of some lookups in a table, and of the copies that they read."""
    costs = prices.tables
    price = fills = 0.0
    in_scratch: dict[Instruction, int] = {}
    for lookup in lookups:
        variable = lookup.reads[0].variable
        type = variable.type.element
        size = size_of(type, Rule.SCALAR)
        is_seen = type is table.data.type and _is_plainly_constant(table.copies.get(variable))
        loads = -(-sum(max(column.width, 8) for column in lookup.columns) // (8 * MAX_LOAD))
        if is_seen and costs.driver_packs and _is_small(table.data):
            return Baseline(0, 0, 0, is_packed=True)
        if is_seen and 0 < costs.driver_moves_above < size:
            each = loads * costs.constant_load + prices.wait
        elif size > costs.scratch_above:
            each = loads * costs.scratch_load + prices.wait
            in_scratch.update({read.variable: size for read in lookup.reads if read.variable in table.copies})
        else:
            each = _select_chains(lookup.columns, prices)
        price += each * runs(lookup.anchor.block)
    for variable, size in in_scratch.items():
        often = max((runs(store.block) for store in table.copies[variable]), default=1)
        fills += size / 4 * costs.scratch_fill * often
    return Baseline(price + fills, fills, sum(in_scratch.values()))


def _is_plainly_constant(stores: list[Instruction] | None) -> bool:
    """Whether a variable meets Mesa's rule, once the driver has propagated copies and dropped overwritten stores."""
    if stores is None:
        return False
    is_copied = all(store.args[1].op in CONSTANTS or not path_of(store.args[0]) for store in stores)
    return is_copied and len({NO_BLOCK, *(store.block for store in stores)}) <= 2


def _is_small(data: Data) -> bool:
    """Whether Mesa packs this: an array of scalars or vectors, each component of which fits one 64-bit word."""
    type = data.type
    if type.op != Op.TypeArray or type.length not in _SMALL_LENGTHS or not _is_scalar_or_vector(type.element):
        return False
    scalar, count = scalar_types(type.element)[0], count_of(type.element)
    for at in range(count):
        values = tuple(max(value, 0) for value in data.scalars[at::count])
        if len(set(values)) > 2:
            codings = codings_of(Column(min(scalar.width, 32), scalar.is_float, values), float_arithmetic=True)
            widths = (coding.width for coding in codings if not coding.is_scaled and scalar.width <= 32)
            if not any(len(values) << (width - 1).bit_length() <= _SMALL_BITS for width in widths):
                return False
    return True


def _is_scalar_or_vector(type: Type) -> bool:
    return type.is_scalar or type.op == Op.TypeVector


def _select_chains(columns: tuple[Column, ...], prices: Prices) -> float:
    """A select wherever an element differs from the one before, with the comparisons shared between the columns."""
    changes = [[at for at, pair in enumerate(pairwise(column.values)) if pair[0] != pair[1]] for column in columns]
    compares = len({at for places in changes for at in places})
    return compares * prices.of_op[Op.ULessThan] + sum(map(len, changes)) * prices.of_op[Op.Select]
