"""What a table costs if it is left to the driver."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from predraw.analysis.memory import path_of
from predraw.passes.tables.codings import Coding, Column, codings_of
from predraw.passes.tables.data import Data, count_of, scalar_types
from predraw.passes.tables.finding import Lookup, Table
from predraw.passes.tables.formula import INDEX, Formula, Prices, apply, compare, constant, times
from predraw.passes.tables.records import MAX_LOAD
from predraw.spirv import NO_BLOCK, Block, Instruction, Op
from predraw.spirv.ir import CONSTANTS
from predraw.spirv.layout import Rule, size_of

_SMALL_LENGTHS = range(4, 65)
_SMALL_ELEMENTS = (Op.TypeBool, Op.TypeInt, Op.TypeFloat, Op.TypeVector)
_SMALL_BITS = 64


class Baseline(NamedTuple):
    price: float
    fills: float
    """The part of the price that goes on filling copies in scratch memory."""
    scratch: int
    """Their bytes."""
    is_packed: bool
    """Whether the driver packs it."""


def baseline_of(table: Table, lookups: list[Lookup], prices: Prices, frequency: Callable[[Block], float]) -> Baseline:
    """The price of some lookups in a table, and of the copies that they read."""
    costs = prices.tables
    price = fills = 0.0
    is_packed = False
    in_scratch: dict[Instruction, int] = {}
    for lookup in lookups:
        variable = lookup.reads[0].variable
        type = variable.type.element
        size = size_of(type, Rule.SCALAR)
        is_recognized = type is table.data.type and _is_plainly_constant(table.copies.get(variable))
        whole = size_of(table.structure, Rule.SCALAR) if table.structure and not costs.driver_splits_structures else 0
        if whole > costs.scratch_above:
            is_recognized, size = False, whole
        loads = -(-sum(max(column.width, 8) for column in lookup.columns) // (8 * MAX_LOAD))
        if is_recognized and costs.driver_packs and _is_small(table.data):
            per_read, is_packed = prices.total(_mesa_unpacking(column, prices) for column in lookup.columns), True
        elif is_recognized and 0 < costs.driver_moves_above < size:
            per_read = loads * costs.constant_load + prices.wait
        elif size > costs.scratch_above:
            per_read = loads * costs.scratch_load + prices.wait
            in_scratch.update({read.variable: size for read in lookup.reads if read.variable in table.copies})
        else:
            per_read = _select_chains(lookup.columns, prices)
        price += per_read * frequency(lookup.anchor.block)
    for variable, size in in_scratch.items():
        refills = max((frequency(store.block) for store in table.copies[variable]), default=1)
        fills += size / 4 * costs.scratch_fill * refills
    return Baseline(price + fills, fills, sum(in_scratch.values()), is_packed)


def _is_plainly_constant(stores: list[Instruction] | None) -> bool:
    """Whether a variable meets Mesa's rule, once the driver has propagated copies and dropped overwritten stores."""
    if stores is None:
        return False
    is_copied = all(store.args[1].op in CONSTANTS or not path_of(store.args[0]) for store in stores)
    return is_copied and len({NO_BLOCK, *(store.block for store in stores)}) <= 2


def _is_small(data: Data) -> bool:
    """Whether Mesa packs this: an array of scalars or vectors, each component of which fits one 64-bit word."""
    type = data.type
    if type.op != Op.TypeArray or type.length not in _SMALL_LENGTHS or type.element.op not in _SMALL_ELEMENTS:
        return False
    scalar, count = scalar_types(type.element)[0], count_of(type.element)
    components = (tuple(max(value, 0) for value in data.scalars[at::count]) for at in range(count))
    columns = (Column(scalar.width, scalar.is_float, values) for values in components)
    return all(len(column.distinct) <= 2 or (scalar.width <= 32 and _mesa_coding(column)) for column in columns)


def _mesa_coding(column: Column) -> Coding | None:
    """The cheapest coding of Mesa's kinds whose fields fit, at a stride that is a power of two."""
    codings = (coding for coding in codings_of(column, float_arithmetic=True) if not coding.is_scaled)
    return next((way for way in codings if len(column.values) << (way.width - 1).bit_length() <= _SMALL_BITS), None)


def _mesa_unpacking(column: Column, prices: Prices) -> Formula:
    """The shape of the driver's code. A number stands in for its word, so that no two columns seem to share one."""
    word = constant(hash(column.values))
    if len(column.distinct) == 1:
        return word
    if len(column.distinct) > 2 and (coding := _mesa_coding(column)) is not None:
        return coding.decode(prices.field(word, times(INDEX, 1 << (coding.width - 1).bit_length()), coding.width))
    is_lone = min(map(column.values.count, column.distinct)) == 1
    test = compare(Op.INotEqual, INDEX if is_lone else prices.field(word, INDEX, 1), word.literal)
    return test if column.width == 1 else apply(Op.Select, test, word, 0)


def _select_chains(columns: tuple[Column, ...], prices: Prices) -> float:
    """A select wherever an element differs from the one before, with the comparisons shared between the columns."""
    changes = [[at for at, pair in enumerate(pairwise(column.values)) if pair[0] != pair[1]] for column in columns]
    compares = len({at for places in changes for at in places})
    return compares * prices.of_op[Op.ULessThan] + sum(map(len, changes)) * prices.of_op[Op.Select]
