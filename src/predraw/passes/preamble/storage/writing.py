"""Rewrites a shader to read its slots."""

import functools
from collections.abc import Callable, Container, Sequence
from itertools import islice
from typing import NamedTuple

from predraw.analysis.uniformity import BY_ROW, BY_VIEW
from predraw.passes.cleanup.dead_code import remove_dead_code
from predraw.passes.context import Context
from predraw.passes.hoisted import RowLayout
from predraw.passes.preamble.choice import Choice
from predraw.passes.preamble.prices import words_of
from predraw.passes.preamble.promote import apply_promotion
from predraw.passes.preamble.rates import emit_index
from predraw.passes.preamble.storage.blocks import (
    add_push_constants,
    extend_block,
    extended_blocks,
    functions_by_block,
    list_where_used,
    own_block,
    range_members,
    rows_member,
)
from predraw.passes.preamble.storage.layout import Slot, slots_in
from predraw.passes.preamble.storage.slots import from_slot, member_type, series_path
from predraw.spirv import Builder, Decoration, Function, Instruction, Op, Type
from predraw.spirv.blocks import Member, member_numbers

# This many are read together at the start, where drivers merge the loads and branches stay free of them. More would
# hold too many registers.
_EARLY_WORDS = 32


class _Place(NamedTuple):
    """Where a shader finds a slot."""

    variable: Instruction
    member: int
    type: Type

    def read(self, builder: Builder, index: Instruction | None = None, row: Sequence[Instruction] = ()) -> Instruction:
        """`index` picks one of the slot's values, and `row` is the path to a row."""
        path = series_path(builder, self.type, index) if index else ()
        return from_slot(builder, builder.load(self.variable, *row, self.member, *path), self.type)


def write_shader(
    stage: Context, slots: Sequence[Slot], rows: RowLayout | None, linked: Container[Instruction]
) -> tuple[str, ...]:
    """Rewrite one stage, and give the names of the passes that changed it.

    A `linked` block gets the slots of the other stages too.
    """
    module, variables, all_declared = stage.module, [], []
    for role in ("push", "uniforms", "rows"):
        for block, functions in functions_by_block(module, extended_blocks(stage, role)).items():
            # A 64-bit type needs a capability, which this stage may lack.
            declared = [
                slot
                for slot in slots_in(slots, role)
                if _read_by(functions, slot) or (block in linked and slot.type.width < 64)
            ]
            if declared:
                _add_data(stage, declared, rows)
                variables.append(_declare(stage, declared, block, rows))
                _read_slots(stage, variables[-1], list(filter(None, (_read_by(functions, slot) for slot in declared))))
                all_declared += declared
    for function in module.functions:
        remove_dead_code(module, function)
    for variable in variables:
        list_where_used(module, variable)
    return tuple(sorted({"preamble" if slot.values else "promote" for slot in all_declared}))


def _read_by(functions: Container[Function], slot: Slot) -> Slot | None:
    """A slot without its other readers, if these functions read it."""
    values = tuple(pair for pair in slot.values if pair[0].analysis.uniformity.function in functions)
    promotions = tuple(pair for pair in slot.promotions if pair[0].analysis.uniformity.function in functions)
    return slot._replace(values=values, promotions=promotions) if values or promotions else None


def _add_data(stage: Context, slots: Sequence[Slot], rows: RowLayout | None) -> None:
    """Make room for slots of one role in the initial data. Rows have none, and follow that of the uniforms."""
    storage, is_pushed = stage.storage, slots[0].role == "push"
    stage.roles.add("push" if is_pushed else "uniforms")
    data = storage.push if is_pushed else storage.uniforms
    start = storage.grants.push.offset if is_pushed and storage.grants.push else storage.grants.extends_at or 0
    end = rows.offset if rows and not is_pushed else slots[-1].offset + slots[-1].size
    data += bytes(max(end - start - len(data), 0))
    for slot in slots:
        for _, promotion in slot.promotions:
            data[slot.offset - start : slot.offset - start + 4] = promotion.bits.to_bytes(4, "little")


def _declare(stage: Context, slots: Sequence[Slot], block: Instruction | None, rows: RowLayout | None) -> Instruction:
    """The variable that has these slots of one role: the module's `block`, or a new one."""
    module, grants, role = stage.module, stage.storage.grants, slots[0].role
    is_portable = stage.settings.is_on("portable")
    members = [
        Member(slot.offset, member_type(module, slot.type, len(slot.computed), is_portable), slot.name)
        for slot in slots
    ]
    if block:
        extend_block(module, block, members, is_portable)
        return block
    if role == "push" or grants.uniforms is None:
        return add_push_constants(module, stage.block_name("predraw_push"), own_block(module, members, is_portable))
    if role == "rows" and rows and grants.preamble_output:
        first_row, _ = range_members(module, grants.extends_at or 0)
        members = [first_row, rows_member(module, members, rows, is_portable)]
        return stage.add_buffer("predraw_rows", own_block(module, members, is_portable), grants.preamble_output)
    return stage.add_buffer("predraw_uniforms", own_block(module, members, is_portable), grants.uniforms)


def _read_slots(stage: Context, variable: Instruction, slots: Sequence[Slot]) -> None:
    block, grants = variable.data_type, stage.storage.grants
    has_rows = any(slot.is_per_row for slot in slots)
    numbers = member_numbers(block.members[-1].element if has_rows else block)
    find_row = functools.cache(functools.partial(_find_row, variable, grants.extends_at or 0))
    for slot in slots:
        place = _Place(variable, numbers[slot.offset], slot.type)
        for choice, value in slot.values:
            row = find_row(choice) if slot.is_per_row else ()
            _replace_by_read(choice, value, functools.partial(_read, choice, value, place, row), row)
        end = slot.offset + 4 - (grants.push.offset if slot.role == "push" and grants.push else 0)
        for _, promotion in slot.promotions:
            in_reach = [use for use in promotion.uses if use.reach is None or end <= use.reach]
            apply_promotion(stage.module, in_reach, place.read)


def _find_row(variable: Instruction, range_offset: int, choice: Choice) -> tuple[Instruction, ...]:
    """The path to an invocation's row, computed at the start of its function."""
    module, uniformity, block = choice.analysis.stage.module, choice.analysis.uniformity, variable.data_type
    builder = Builder(module, uniformity.function.blocks[0].head)
    index = emit_index(builder, uniformity, BY_ROW)
    first = builder.load(variable, member_numbers(block)[range_offset])
    return module.uint(len(block.members) - 1), builder.binary(Op.ISub, index, first)


def _read(
    choice: Choice, value: Instruction, place: _Place, row: Sequence[Instruction], builder: Builder
) -> Instruction:
    """Read the result that a stored value has in this view, in this trip of its loops and in this row."""
    analysis = choice.analysis
    series = analysis.series.of(value)
    index = analysis.series.index(builder, series) if series else None
    if analysis.uniformity.rate(value) & BY_VIEW and analysis.stage.settings.rates.views > 1:
        view = emit_index(builder, analysis.uniformity, BY_VIEW)
        index = (
            builder.binary(Op.IAdd, builder.binary(Op.IMul, view, series.length), index) if series and index else view
        )
    return place.read(builder, index, row)


def _replace_by_read(
    choice: Choice, value: Instruction, read: Callable[[Builder], Instruction], row: Sequence[Instruction]
) -> None:
    """Have the users of a stored value read it from storage."""
    analysis = choice.analysis
    module = analysis.stage.module
    words = sum(words_of(stored.type) for stored in islice(choice.stored, _EARLY_WORDS + 1))
    if words <= _EARLY_WORDS and not analysis.series.of(value):
        anchor = row[-1].next if row else analysis.uniformity.function.blocks[0].head
    elif analysis.regroupings and value in analysis.regroupings.made:
        # Regroupings share the values that they make, so such a value may not dominate its users.
        for user in list(value.users):
            user.replace_arg(value, read(Builder(module, user)))
        return
    else:
        anchor = value.block.head if value.op == Op.Phi else value
    loaded = read(Builder(module, anchor))
    if value.has(Decoration.RelaxedPrecision):
        loaded.decorate(Decoration.RelaxedPrecision)
    loaded.names = value.names
    value.replace_uses(loaded)
