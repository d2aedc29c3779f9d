"""The pass itself: find the tables, choose for each, then rewrite."""

from predraw.analysis.memory import root_of
from predraw.passes.cleanup.normalize import clean_up, normalize
from predraw.passes.context import Context
from predraw.passes.settings import Binding
from predraw.passes.tables.buffer import Slot, TableBuffer
from predraw.passes.tables.choice import Choice, Chooser, Plan
from predraw.passes.tables.contents import Contents
from predraw.passes.tables.finding import find_tables
from predraw.passes.tables.merge import can_merge, copies_read, merge_copies
from predraw.passes.tables.rewrite import Rewriter
from predraw.passes.tables.scan import Suspects, expand_copies
from predraw.passes.tables.staging import is_staging
from predraw.passes.tables.wording import describe_done, describe_left

STEP = "tables"


def optimize_tables(context: Context, suspects: Suspects) -> bool:
    """Pack, move or merge the module's constant tables, and return whether any was worth it."""
    module = context.module
    expand_copies(module, suspects)
    normalize(context, inline=suspects.needs_inlining)
    contents = Contents(module)
    tables, obstacles = find_tables(contents, suspects)
    for subject, obstacle in obstacles.items():
        context.explain(STEP, subject, f"not a constant table: {obstacle}", name=root_of(subject).name)

    place = context.storage.grants.tables
    buffer = None if place is None else TableBuffer(context, place)
    chooser, rewriter = Chooser(context, tables), Rewriter(module)
    moves: list[tuple[Plan, Slot]] = []
    changed = False
    for table in sorted(tables, key=lambda table: -table.data.size):
        choice = chooser.choose(table, buffer)
        is_merged = not choice.pays and _merging_pays(choice, chooser) and can_merge(module, table, choice.lookups)
        if context.settings.explain:
            message = _describe(context, choice, chooser, buffer, is_merged=is_merged)
            # The load itself may be named after the variable that it was assigned to.
            context.explain(STEP, table.lookups[0].anchor.args[0], message, name=table.name)
        if is_merged:
            merge_copies(module, table, choice.lookups, rewriter)
        for plan in choice.plans if choice.pays else ():
            if buffer is not None and plan.records is not None:
                moves.append((plan, buffer.add(plan.records)))
            for lookup, columns in plan.packed.items():
                rewriter.unpack(lookup, {column: packed.formula for column, packed in columns.items()})
        if choice.pays or is_merged:
            rewriter.fold_fixed_reads(table)
            changed = True
    if buffer is not None:
        for plan, slot in moves:
            for lookup in plan.lookups:
                if is_staging(lookup):
                    # No index becomes constant by it, and each unrolled trip would need its own buffer address.
                    chooser.unrolling.leave_to_driver(lookup.anchor.block)
                rewriter.load(lookup, buffer, slot, is_in_range=chooser.is_in_range(lookup))
    rewriter.finish()
    if changed or contents.has_added_code:
        clean_up(context)
    return changed


def _merging_pays(choice: Choice, chooser: Chooser) -> bool:
    """It does if there are several copies, or if one is filled again on every trip of a loop."""
    table = choice.table
    if not (chooser.is_forced or choice.baseline.fills > 0):
        return False
    copies = copies_read(table, choice.lookups)
    fills = (store.block for variable in copies for store in table.copies[variable])
    return len(copies) > 1 or any(map(chooser.unrolling.stays_in_loop, fills))


def _describe(
    context: Context, choice: Choice, chooser: Chooser, buffer: TableBuffer | None, *, is_merged: bool
) -> str:
    if choice.pays:
        return describe_done(choice)
    copies = len(copies_read(choice.table, choice.lookups)) if is_merged else 0
    if buffer is None:
        # Choosing places nothing, so any binding will do.
        return describe_left(choice, copies, chooser.choose(choice.table, TableBuffer(context, Binding(0, 0))), "")
    if choice.table.data.size <= chooser.costs.move_above and not chooser.is_forced:
        return describe_left(choice, copies, None, ", and is too small for a load to pay")
    return describe_left(choice, copies, None, f", and does not fit in the buffer's {buffer.limit:,} bytes")
