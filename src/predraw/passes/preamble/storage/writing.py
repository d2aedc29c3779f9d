"""Rewrites the shaders to read their slots, and the preamble to fill them."""

import functools
from collections.abc import Sequence

from predraw.passes.cleanup.dead_code import remove_dead_code
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.passes.context import Context
from predraw.passes.preamble.program import Program
from predraw.passes.preamble.promote import apply_promotion
from predraw.passes.preamble.storage.blocks import Member, extend_push_constants, new_block
from predraw.passes.preamble.storage.layout import Slot
from predraw.passes.preamble.storage.slots import from_slot, member_type, series_path, series_stride, slot_type, to_slot
from predraw.passes.settings import Binding, Grants
from predraw.spirv import NO_TYPE, Builder, Instruction, Op, Type
from predraw.spirv.interface import declare_buffer

# Where the outputs of a preamble that only the CPU runs are declared. Its evaluators go by their names.
_UNBOUND_SET = 0xFFFF


def write_preamble(program: Program, grants: Grants, slots: Sequence[Slot]) -> None:
    module = program.module
    places = {"uniforms": grants.preamble_output or Binding(_UNBOUND_SET, 0), "push": Binding(_UNBOUND_SET, 1)}
    for role, place in places.items():
        start = grants.push.offset if role == "push" and grants.push else 0
        results = [
            (slot.offset - start + at * series_stride(slot_type(module, value.type)), value)
            for slot in _in_role(slots, role)
            for at, value in enumerate(slot.computed)
        ]
        if results:
            members = [Member(offset, slot_type(module, value.type), f"at{offset}") for offset, value in results]
            output = declare_buffer(module, f"predraw_{role}", new_block(module, members), *place)
            for index, (_, value) in enumerate(results):
                program.store(program.access(output, index), to_slot(program, value))
    program.emit(Op.Return, NO_TYPE)
    remove_unreachable(module, program.function)


def write_shader(context: Context, slots: Sequence[Slot]) -> tuple[str, ...]:
    """Rewrite one stage, and give the names of the passes that changed it."""
    module, grants = context.module, context.storage.grants
    passes = set()
    for role in ("push", "uniforms"):
        start = grants.push.offset if role == "push" and grants.push else 0
        own = [(slot, type) for slot in _in_role(slots, role) if (type := _type_in(context, slot))]
        if not own:
            continue
        members = [
            Member(slot.offset, member_type(module, type, len(slot.computed)), f"predraw_at{slot.offset}")
            for slot, type in own
        ]
        if role == "uniforms" and grants.uniforms is not None:
            variable, first = context.add_buffer("predraw_uniforms", new_block(module, members), grants.uniforms), 0
        else:
            variable, first = extend_push_constants(module, members)
        context.roles.add(role)
        data = context.storage.push if role == "push" else context.storage.uniforms
        for index, (slot, type) in enumerate(own, first):
            offset = slot.offset - start
            data += bytes(max(offset + slot.size - len(data), 0))
            read = functools.partial(_read, variable=variable, member=index, type=type)
            for hoisting, value in slot.values:
                if hoisting.context is context:
                    hoisting.rewrite(value, read)
                    passes.add("preamble")
            for hoisting, promotion in slot.promotions:
                if hoisting.context is context:
                    data[offset : offset + 4] = promotion.bits.to_bytes(4, "little")
                    reachable = [use for use in promotion.uses if use.reach is None or offset + 4 <= use.reach]
                    apply_promotion(context, reachable, read)
                    passes.add("promote")
    for function in module.functions:
        remove_dead_code(module, function)
    return tuple(sorted(passes))


def _read(
    builder: Builder, index: Instruction | None = None, *, variable: Instruction, member: int, type: Type
) -> Instruction:
    path = series_path(builder, type, index) if index else ()
    return from_slot(builder, builder.load(variable, member, *path), type)


def _in_role(slots: Sequence[Slot], role: str) -> list[Slot]:
    return sorted((slot for slot in slots if slot.role == role), key=lambda slot: slot.offset)


def _type_in(context: Context, slot: Slot) -> Type | None:
    """The slot's type in a stage's module, if that stage reads it."""
    types = [(hoisting, value.type) for hoisting, value in slot.values]
    types += ((hoisting, promotion.type) for hoisting, promotion in slot.promotions)
    return next((type for hoisting, type in types if hoisting.context is context), None)
