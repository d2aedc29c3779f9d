"""Waste in local arrays that are indexed at run time: constant tables, and those that the shader writes."""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from predraw.advice.source.spelling import type_name
from predraw.advice.waste import Waste
from predraw.analysis.memory import accesses_of, path_of
from predraw.passes.cleanup.normalize import clean_up
from predraw.passes.context import Context
from predraw.passes.preamble.blockers import Blocker
from predraw.passes.settings import Binding
from predraw.passes.tables.buffer import TableBuffer
from predraw.passes.tables.choice import Choice, Chooser
from predraw.passes.tables.contents import Contents
from predraw.passes.tables.finding import Table, find_tables
from predraw.passes.tables.records import MAX_LOAD
from predraw.passes.tables.scalars import Scalars
from predraw.passes.tables.scan import Candidates
from predraw.spirv import Function, Instruction, Op, StorageClass
from predraw.spirv.constants import scalar_count
from predraw.spirv.layout import Rule, size_of

_PACK = "pack it into the bits of a few integers"
_DEPENDS_ON_DRIVER = "that is with a driver that has no table pass, such as Apple's; --target picks another"
_TOO_SMALL = Blocker("so small a table does not gain on every GPU of this target", "--passes tables")
_NOT_CONSTANT = Blocker("it is not a plain table of constants")


class ArrayCost(NamedTuple):
    """What the driver's code for an array costs, which no instruction's price includes."""

    function: Function
    cost: float
    waste: Waste | None


def find_array_costs(stage: Context, candidates: Candidates | None) -> list[ArrayCost]:
    """The stage must be normalized."""
    module, tables = stage.module, []
    if candidates:
        tables = find_tables(contents := Contents(module), candidates, Scalars(stage)).tables
    arrays = [
        variable
        for variable in (*module.variables(StorageClass.Private), *(v for f in module.functions for v in f.variables()))
        if not variable.data_type.width and scalar_count(variable.data_type)
    ]
    if not tables and not arrays:
        return []
    chooser = Chooser(stage, tables, position=set())
    held = {read.variable for table in tables for lookup in table.lookups for read in lookup.reads}
    held.update(variable for table in tables for variable in table.copies)
    found = [cost for table in tables for own in _by_function(table) for cost in _table(stage, chooser, own)]
    found += (cost for variable in arrays if variable not in held for cost in _array(chooser, variable))
    if candidates and contents.has_added_code:
        clean_up(stage)
    return found


def _by_function(table: Table) -> Iterator[Table]:
    """Entry points that share a table each pay for their own reads."""
    for function in dict.fromkeys(lookup.anchor.block.function for lookup in table.lookups):
        part = copy(table)
        part.lookups = [lookup for lookup in table.lookups if lookup.anchor.block.function is function]
        yield part


def _table(stage: Context, chooser: Chooser, table: Table) -> Iterator[ArrayCost]:
    packed = chooser.choose(table, None)
    if not packed.lookups:
        return
    # Choosing places nothing, so any binding will do.
    choice = packed if packed.pays else chooser.choose(table, TableBuffer(stage, Binding(0, 0)))
    baseline, pointers = choice.baseline, [lookup.anchor.args[0] for lookup in choice.lookups]
    saving = baseline.price - (choice.price if choice.pays else _in_uniforms(chooser, choice))
    subject, costs = f"a constant {type_name(table.data.type)}", chooser.costs
    if baseline.scratch:
        message = f"reads {subject}, which each invocation first copies to {baseline.scratch:,} bytes of scratch memory"
    elif 0 < costs.driver_moves_above < table.data.size:
        message = f"reads {subject}, which costs more on this driver than it needs to"
    else:
        message = f"reads {subject}, which each invocation rebuilds from its instructions"
    move = f"move it to a {'storage' if costs.buffer_load < costs.uniform_buffer_load else 'uniform or storage'} buffer"
    waste = Waste(
        "refilled-table",
        pointers[0].origin,
        saving,
        {pointer.origin: saving / len(pointers) for pointer in pointers},
        message,
        _PACK if packed.pays else move if choice.pays else f"{_PACK}, or {move}",
        "tables",
        needs_storage=choice.pays and not packed.pays,
        needs=() if choice.pays else (_TOO_SMALL,),
        is_one_rewrite=True,
        note="" if stage.settings.target.driver.icd else _DEPENDS_ON_DRIVER,
    )
    yield ArrayCost(
        pointers[0].block.function, baseline.price, waste if saving > 0 and not baseline.is_packed else None
    )


def _in_uniforms(chooser: Chooser, choice: Choice) -> float:
    each = chooser.costs.uniform_buffer_load + chooser.prices.wait
    return chooser.costs.buffer_setup + sum(each * chooser.frequency(lookup.anchor.block) for lookup in choice.lookups)


def _array(chooser: Chooser, variable: Instruction) -> Iterator[ArrayCost]:
    accesses = [access for access in accesses_of(variable) or () if access.op in (Op.Load, Op.Store)]
    choices = {access: count for access in accesses if (count := _choices(chooser, variable, access)) > 1}
    if not choices:
        return
    costs, size = chooser.costs, size_of(variable.data_type, Rule.SCALAR)
    is_in_scratch = size > costs.scratch_above

    def price(access: Instruction) -> float:
        type = access.args[0].type.element
        if not is_in_scratch:
            return (choices.get(access, 1) - 1) * (costs.compare + costs.select * (scalar_count(type) or 1))
        if access.op == Op.Store:
            return size_of(type, Rule.SCALAR) / 4 * costs.scratch_fill
        return -(-size_of(type, Rule.SCALAR) // MAX_LOAD) * costs.scratch_load + chooser.prices.wait

    prices = {access: price(access) * chooser.frequency(access.block) for access in accesses}
    first = max(choices, key=lambda access: (access.op == Op.Load, prices[access]))
    outcome = f"lives in {size:,} bytes of scratch memory" if is_in_scratch else "becomes chains of selects"
    waste = Waste(
        "scratch-array",
        first.args[0].origin,
        cost := sum(prices.values()),
        {access.args[0].origin: prices[access] for access in choices},
        f"indexes a local {type_name(variable.data_type)} at run time, so the array {outcome}",
        "index it only by constants and in loops that unroll, or if it is a copy, index the original",
        step="",
        needs=(_NOT_CONSTANT,),
    )
    yield ArrayCost(first.block.function, cost, waste)


def _choices(chooser: Chooser, variable: Instruction, access: Instruction) -> int:
    """The number of places that an access may reach, once the driver has unrolled and specialized."""
    count, type, unrolling = 1, variable.data_type, chooser.unrolling(access.block.function)
    for index in path_of(access.args[0]):
        if index.integer is None and type.op == Op.TypeArray and not unrolling.will_fold(index, type.length or 0):
            count *= type.length or 1
        type = type.child(index.integer or 0)
    return count
