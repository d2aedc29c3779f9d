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
    Member,
    add_push_constants,
    blocks_at,
    extend_block,
    functions_by_block,
    list_where_used,
    new_block,
    range_members,
    rows_member,
)
from predraw.passes.preamble.storage.layout import Slot, slots_in
from predraw.passes.preamble.storage.slots import from_slot, member_type, series_path
from predraw.spirv import Builder, Decoration, Function, Instruction, Op, StorageClass, Type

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


def write_shader(stage: Context, slots: Sequence[Slot], rows: RowLayout | None) -> tuple[str, ...]:
    """Rewrite one stage, and give the names of the passes that changed it."""
    module, variables = stage.module, []
    for role in ("push", "uniforms", "rows"):
        for block, functions in functions_by_block(module, _own_blocks(stage, role)).items():
            if own := _read_by(functions, slots_in(slots, role)):
                _add_data(stage, own, rows)
                variables.append(_read_slots(stage, own, block, rows))
    for function in module.functions:
        remove_dead_code(module, function)
    for variable in variables:
        list_where_used(module, variable)
    own = _read_by(set(module.functions), slots)
    return ("preamble",) * any(slot.values for slot in own) + ("promote",) * any(slot.promotions for slot in own)


def _own_blocks(stage: Context, role: str) -> list[Instruction]:
    """The module's blocks that the slots of a role would be added to."""
    grants = stage.storage.grants
    if role == "push":
        return stage.module.variables(StorageClass.PushConstant)
    is_extended = role == "uniforms" and grants.extends_at is not None
    return blocks_at(stage.module, grants.uniforms) if is_extended and grants.uniforms else []


def _read_by(functions: Container[Function], slots: Sequence[Slot]) -> list[Slot]:
    """The slots that these functions read, without their other readers."""
    narrowed = (
        slot._replace(
            values=tuple(pair for pair in slot.values if pair[0].analysis.uniformity.function in functions),
            promotions=tuple(pair for pair in slot.promotions if pair[0].analysis.uniformity.function in functions),
        )
        for slot in slots
    )
    return [slot for slot in narrowed if slot.values or slot.promotions]


def _add_data(stage: Context, slots: Sequence[Slot], rows: RowLayout | None) -> None:
    """Make room for slots of one role in the initial data. Rows have none, but come right after that of the uniforms."""
    storage, is_pushed = stage.storage, slots[0].role == "push"
    stage.roles.add("push" if is_pushed else "uniforms")
    data = storage.push if is_pushed else storage.uniforms
    start = storage.grants.push.offset if is_pushed and storage.grants.push else storage.grants.extends_at or 0
    end = rows.offset if rows and not is_pushed else slots[-1].offset + slots[-1].size
    data += bytes(max(end - start - len(data), 0))
    for slot in slots:
        for _, promotion in slot.promotions:
            data[slot.offset - start : slot.offset - start + 4] = promotion.bits.to_bytes(4, "little")


def _read_slots(
    stage: Context, slots: Sequence[Slot], block: Instruction | None, rows: RowLayout | None
) -> Instruction:
    """Declare slots of one role, in the module's `block` or in a new one, and have them read. Gives the variable."""
    module, role, push = stage.module, slots[0].role, stage.storage.grants.push
    types = [slot.values[0][1].type if slot.values else slot.promotions[0][1].type for slot in slots]
    members = [
        Member(slot.offset, member_type(module, type, len(slot.computed)), f"predraw_at{slot.offset}")
        for slot, type in zip(slots, types, strict=True)
    ]
    variable, first = extend_block(module, block, members) if block else (_declare(stage, role, members, rows), 0)
    find_row = functools.cache(functools.partial(_find_row, variable))
    for index, (slot, type) in enumerate(zip(slots, types, strict=True), first):
        place = _Place(variable, index, type)
        for choice, value in slot.values:
            row = find_row(choice) if slot.is_per_row else ()
            _replace_by_read(choice, value, functools.partial(_read, choice, value, place, row), row)
        end = slot.offset + 4 - (push.offset if role == "push" and push else 0)
        for _, promotion in slot.promotions:
            apply_promotion(
                module, [use for use in promotion.uses if use.reach is None or end <= use.reach], place.read
            )
    return variable


def _declare(stage: Context, role: str, members: Sequence[Member], rows: RowLayout | None) -> Instruction:
    module, grants = stage.module, stage.storage.grants
    if role == "push" or grants.uniforms is None:
        return add_push_constants(module, members)
    if role == "rows" and rows and grants.preamble_output:
        first_row, _ = range_members(module, grants.extends_at or 0)
        block = new_block(module, [first_row, rows_member(module, members, rows)])
        return stage.add_buffer("predraw_rows", block, grants.preamble_output)
    return stage.add_buffer("predraw_uniforms", new_block(module, members), grants.uniforms)


def _find_row(variable: Instruction, choice: Choice) -> tuple[Instruction, ...]:
    """The path to an invocation's row, computed at the start of its function."""
    module, uniformity = choice.analysis.stage.module, choice.analysis.uniformity
    builder = Builder(module, uniformity.function.blocks[0].head)
    return module.uint(1), builder.binary(Op.ISub, emit_index(builder, uniformity, BY_ROW), builder.load(variable, 0))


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
