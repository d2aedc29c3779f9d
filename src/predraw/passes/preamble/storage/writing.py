"""Rewrites a shader to read its slots."""

import functools
from collections.abc import Callable, Sequence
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
    block_to_extend,
    extend_block,
    extend_push_constants,
    list_where_used,
    new_block,
    range_members,
    rows_member,
)
from predraw.passes.preamble.storage.layout import Slot, slots_in
from predraw.passes.preamble.storage.slots import from_slot, member_type, series_path
from predraw.spirv import Builder, Decoration, Instruction, Op, Type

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
    module, grants = stage.module, stage.storage.grants
    passes, variables = set(), []
    for role in ("push", "uniforms", "rows"):
        own = [(slot, type) for slot in slots_in(slots, role) if (type := _type_in(stage, slot))]
        if not own:
            continue
        members = [
            Member(slot.offset, member_type(module, type, len(slot.computed)), f"predraw_at{slot.offset}")
            for slot, type in own
        ]
        variable, first = _declare(stage, role, members, rows)
        variables.append(variable)
        # The rows are in the buffer of the uniforms, but have no initial data.
        stage.roles.add("push" if role == "push" else "uniforms")
        data = stage.storage.push if role == "push" else stage.storage.uniforms
        start = grants.push.offset if role == "push" and grants.push else grants.extends_at or 0
        end = rows.offset if rows and role != "push" else own[-1][0].offset + own[-1][0].size
        data += bytes(max(end - start - len(data), 0))
        find_row = functools.cache(functools.partial(_find_row, variable))
        for index, (slot, type) in enumerate(own, first):
            place = _Place(variable, index, type)
            for choice, value in slot.values:
                if choice.analysis.stage is stage:
                    row = find_row(choice) if slot.is_per_row else ()
                    _replace_by_read(choice, value, functools.partial(_read, choice, value, place, row), row)
                    passes.add("preamble")
            for choice, promotion in slot.promotions:
                if choice.analysis.stage is stage:
                    offset = slot.offset - start
                    data[offset : offset + 4] = promotion.bits.to_bytes(4, "little")
                    reached = 4 + (offset if role == "push" else slot.offset)
                    in_reach = [use for use in promotion.uses if use.reach is None or reached <= use.reach]
                    apply_promotion(module, in_reach, place.read)
                    passes.add("promote")
    for function in module.functions:
        remove_dead_code(module, function)
    for variable in variables:
        list_where_used(module, variable)
    return tuple(sorted(passes))


def _declare(stage: Context, role: str, members: Sequence[Member], rows: RowLayout | None) -> tuple[Instruction, int]:
    """The variable that has these members, and the index of the first."""
    module, grants = stage.module, stage.storage.grants
    if role == "push" or grants.uniforms is None:
        return extend_push_constants(module, members)
    if role == "rows" and rows and grants.preamble_output:
        block = new_block(
            module, [range_members(module, grants.extends_at or 0)[0], rows_member(module, members, rows)]
        )
        return stage.add_buffer("predraw_rows", block, grants.preamble_output), 0
    if grants.extends_at is not None and (variable := block_to_extend(module, grants.uniforms)):
        return extend_block(module, variable, members)
    return stage.add_buffer("predraw_uniforms", new_block(module, members), grants.uniforms), 0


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


def _type_in(stage: Context, slot: Slot) -> Type | None:
    """The slot's type in a stage's module, if that stage reads it."""
    types = [(choice, value.type) for choice, value in slot.values]
    types += ((choice, promotion.type) for choice, promotion in slot.promotions)
    return next((type for choice, type in types if choice.analysis.stage is stage), None)
