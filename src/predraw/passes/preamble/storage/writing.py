"""Rewrites a shader to read its slots."""

import functools
from collections.abc import Callable, Sequence
from itertools import islice

from predraw.passes.cleanup.dead_code import remove_dead_code
from predraw.passes.context import Context
from predraw.passes.preamble.choice import Choice
from predraw.passes.preamble.prices import words_of
from predraw.passes.preamble.promote import apply_promotion
from predraw.passes.preamble.storage.blocks import Member, extend_push_constants, new_block
from predraw.passes.preamble.storage.layout import Slot, slots_in
from predraw.passes.preamble.storage.slots import from_slot, member_type, series_path
from predraw.spirv import Builder, Decoration, Instruction, Op, Type

# This many are read together at the start, where drivers merge the loads and branches stay free of them. More would
# hold too many registers.
_EARLY_WORDS = 32


def write_shader(stage: Context, slots: Sequence[Slot]) -> tuple[str, ...]:
    """Rewrite one stage, and give the names of the passes that changed it."""
    module, grants = stage.module, stage.storage.grants
    passes = set()
    for role in ("push", "uniforms"):
        start = grants.push.offset if role == "push" and grants.push else 0
        own = [(slot, type) for slot in slots_in(slots, role) if (type := _type_in(stage, slot))]
        if not own:
            continue
        members = [
            Member(slot.offset, member_type(module, type, len(slot.computed)), f"predraw_at{slot.offset}")
            for slot, type in own
        ]
        if role == "uniforms" and grants.uniforms is not None:
            variable, first = stage.add_buffer("predraw_uniforms", new_block(module, members), grants.uniforms), 0
        else:
            variable, first = extend_push_constants(module, members)
        stage.roles.add(role)
        data = stage.storage.push if role == "push" else stage.storage.uniforms
        for index, (slot, type) in enumerate(own, first):
            offset = slot.offset - start
            data += bytes(max(offset + slot.size - len(data), 0))
            read = functools.partial(_read, variable=variable, member=index, type=type)
            for choice, value in slot.values:
                if choice.analysis.stage is stage:
                    _replace_by_read(choice, value, read)
                    passes.add("preamble")
            for choice, promotion in slot.promotions:
                if choice.analysis.stage is stage:
                    data[offset : offset + 4] = promotion.bits.to_bytes(4, "little")
                    in_reach = [use for use in promotion.uses if use.reach is None or offset + 4 <= use.reach]
                    apply_promotion(module, in_reach, read)
                    passes.add("promote")
    for function in module.functions:
        remove_dead_code(module, function)
    return tuple(sorted(passes))


def _replace_by_read(
    choice: Choice, value: Instruction, read: Callable[[Builder, Instruction | None], Instruction]
) -> None:
    """Have the users of a stored value read it from storage. For a series, `read` also takes the index."""
    analysis, index = choice.analysis, None
    module = analysis.stage.module
    if series := analysis.series.of(value):
        anchor = value
        index = analysis.series.index(Builder(module, anchor), series)
    elif sum(words_of(stored.type) for stored in islice(choice.stored, _EARLY_WORDS + 1)) <= _EARLY_WORDS:
        anchor = analysis.uniformity.function.blocks[0].head
    elif analysis.regroupings and value in analysis.regroupings.made:
        # Regroupings share the values that they make, so such a value may not dominate its users.
        for user in list(value.users):
            user.replace_arg(value, read(Builder(module, user), None))
        return
    else:
        anchor = value.block.head if value.op == Op.Phi else value
    loaded = read(Builder(module, anchor), index)
    if value.has(Decoration.RelaxedPrecision):
        loaded.decorate(Decoration.RelaxedPrecision)
    loaded.names = value.names
    value.replace_uses(loaded)


def _read(
    builder: Builder, index: Instruction | None = None, *, variable: Instruction, member: int, type: Type
) -> Instruction:
    path = series_path(builder, type, index) if index else ()
    return from_slot(builder, builder.load(variable, member, *path), type)


def _type_in(stage: Context, slot: Slot) -> Type | None:
    """The slot's type in a stage's module, if that stage reads it."""
    types = [(choice, value.type) for choice, value in slot.values]
    types += ((choice, promotion.type) for choice, promotion in slot.promotions)
    return next((type for choice, type in types if choice.analysis.stage is stage), None)
