"""The pass itself: find the tables, choose for each, then rewrite."""

from typing import NamedTuple

from predraw.analysis.liveness import computed_from
from predraw.analysis.memory import root_of
from predraw.analysis.positions import feeding_positions
from predraw.passes.cleanup.normalize import clean_up, normalize
from predraw.passes.context import Context
from predraw.passes.tables.buffer import Placement, TableBuffer
from predraw.passes.tables.choice import Choice, Chooser
from predraw.passes.tables.contents import Contents
from predraw.passes.tables.finding import Lookup, Table, find_tables
from predraw.passes.tables.merge import can_merge, copies_read, merge_copies
from predraw.passes.tables.rewrite import Rewriter
from predraw.passes.tables.scalars import Scalars
from predraw.passes.tables.scan import Candidates, expand_copies
from predraw.passes.tables.wording import describe_done, describe_left
from predraw.spirv import Block, Instruction, LoopControl, Op, StorageClass

STEP = "tables"


class _Changes(NamedTuple):
    """Everything that the pass will do to a module."""

    choices: list[Choice]
    """For each table that is packed or moved, if its choice pays, or else merged."""
    loads: list[tuple[Lookup, Placement, bool]]
    """The lookups that read the buffer, each with whether its index is certainly in range."""
    loops: list[Block]
    """The headers of the loops that lose their `Unroll` hint."""


def optimize_tables(context: Context, candidates: Candidates) -> bool:
    """Pack, move or merge the module's constant tables, and return whether any was worth it."""
    module = context.module
    expand_copies(module, candidates)
    normalize(context, inline=candidates.needs_inlining)
    contents, scalars = Contents(module), Scalars(context)
    tables, obstacles = find_tables(contents, candidates, scalars)
    for subject, obstacle in obstacles.items():
        context.explain(STEP, subject, f"not a constant table: {obstacle}", name=root_of(subject).name)

    place = context.storage.grants.tables
    buffer = None if place is None else TableBuffer(context, place)
    changes = _decide(context, tables, buffer)
    _apply(context, changes, buffer, Rewriter(module, scalars))
    if changes.choices or contents.has_added_code:
        clean_up(context)
    return bool(changes.choices)


def _decide(context: Context, tables: list[Table], buffer: TableBuffer | None) -> _Changes:
    """Choose for the largest table first, and reserve its room in `buffer`. The module stays as it is."""
    settings, grants = context.settings, context.storage.grants
    is_invariant = settings.is_on("invariant_position")
    position = feeding_positions(context.module, is_invariant) if settings.minds_positions else set()
    chooser, changes = Chooser(context, tables, position), _Changes([], [], [])
    for table in sorted(tables, key=lambda table: -table.data.size):
        if (grants.uniforms or grants.push) and _would_show_in(position, table):
            message = "left alone: packing it would change what can be hoisted from the position"
            context.explain(STEP, table.lookups[0].anchor.args[0], message, name=table.name)
            continue
        choice = chooser.choose(table, buffer)
        is_merged = _merging_pays(choice, chooser) and can_merge(context.module, table, choice.lookups)
        if context.settings.explain:
            message = _describe(context, choice, chooser, buffer, is_merged=is_merged)
            saving = choice.baseline.price - choice.price if choice.pays else None
            # The load itself may be named after the variable that it was assigned to.
            context.explain(STEP, table.lookups[0].anchor.args[0], message, name=table.name, saving=saving)
        if choice.pays or is_merged:
            changes.choices.append(choice)
        for plan in choice.plans:
            if choice.pays and buffer and plan.records:
                placement = buffer.reserve(plan.records, table.name)
                changes.loads.extend((lookup, placement, chooser.is_in_range(lookup)) for lookup in plan.lookups)
                changes.loops.extend(filter(None, map(chooser.loop_to_keep_rolled, plan.lookups)))
    return changes


def _would_show_in(position: set[Instruction], table: Table) -> bool:
    """Whether a read that feeds the position could become constant or uniform, here but not in another shader."""

    def varies(lookup: Lookup) -> bool:
        pointers = (value.args[0] for value in computed_from(lookup.indices) if value.op == Op.Load)
        has_input = any(pointer.type.storage_class == StorageClass.Input for pointer in pointers)
        return has_input and all(len(column.distinct) > 1 for column in lookup.columns)

    lookups = (lookup for lookup in table.lookups if any(read.load in position for read in lookup.reads))
    return any(read.load in position for read in table.fixed_reads) or not all(map(varies, lookups))


def _apply(context: Context, changes: _Changes, buffer: TableBuffer | None, rewriter: Rewriter) -> None:
    for choice in changes.choices:
        if not choice.pays:
            merge_copies(context.module, choice.table, choice.lookups, rewriter)
        for plan in choice.plans if choice.pays else ():
            for lookup, columns in plan.packed.items():
                rewriter.unpack(lookup, {column: packed.formula for column, packed in columns.items()})
        rewriter.fold_fixed_reads(choice.table)
    for header in changes.loops:
        header.tail.literals = (header.tail.literals[0] & ~LoopControl.Unroll, *header.tail.literals[1:])
    if buffer:
        for lookup, placement, is_in_range in changes.loads:
            rewriter.load(lookup, buffer, placement, is_in_range=is_in_range)
    rewriter.finish()


def _merging_pays(choice: Choice, chooser: Chooser) -> bool:
    """For a table that stays in the shader, it does if there are several copies, or if a loop refills one."""
    table = choice.table
    if choice.pays or not (chooser.is_forced or choice.baseline.fills > 0):
        return False
    copies = copies_read(table, choice.lookups)
    fills = (store.block for variable in copies for store in table.copies[variable])
    return len(copies) > 1 or any(chooser.unrolling(block.function).stays_in_loop(block) for block in fills)


def _describe(
    context: Context, choice: Choice, chooser: Chooser, buffer: TableBuffer | None, *, is_merged: bool
) -> str:
    if choice.pays:
        return describe_done(choice)
    copies = len(copies_read(choice.table, choice.lookups)) if is_merged else 0
    if buffer is None:
        return describe_left(choice, copies, "")
    if choice.table.data.size <= chooser.costs.move_above and not chooser.is_forced:
        return describe_left(choice, copies, ", and is too small for a load to pay")
    return describe_left(choice, copies, f", and does not fit in the buffer's {buffer.limit:,} bytes")
