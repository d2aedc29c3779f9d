"""Ends the preamble with the stores of its results, and describes it for the application."""

from collections.abc import Sequence

from predraw.analysis.price_list import PriceList
from predraw.passes.cleanup.dead_code import remove_dead_code
from predraw.passes.cleanup.finish import finish
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.passes.context import PipelineContext
from predraw.passes.hoisted import Hoisted, ResourceInput, RowLayout, SpecializationInput
from predraw.passes.preamble.codegen.builder import PreambleBuilder
from predraw.passes.preamble.codegen.reads import inputs_read
from predraw.passes.preamble.codegen.rows import RowLoop
from predraw.passes.preamble.storage.blocks import Member, new_block, range_members, rows_member
from predraw.passes.preamble.storage.layout import Slot, slots_in
from predraw.passes.preamble.storage.slots import series_stride, slot_type, to_slot
from predraw.passes.settings import Binding, Grants
from predraw.spirv import NO_TYPE, Instruction, Module, Op, bits_to_float, to_signed
from predraw.spirv.interface import declare_buffer
from predraw.spirv.ir import SPEC_CONSTANTS
from predraw.spirv.reflection import SpecializationConstant, specialization_constants

# Where the outputs of a preamble that only the CPU runs are declared. Its evaluators go by their names.
_UNBOUND_SET = 0xFFFF


def finish_preamble(
    pipeline: PipelineContext,
    builder: PreambleBuilder,
    slots: Sequence[Slot],
    saving: float,
    loop: RowLoop | None,
    rows: RowLayout | None,
) -> Hoisted:
    """`loop` is still open if the preamble has one, and `rows` then says where its results go."""
    module, function = builder.module, builder.function
    rows = rows if loop else None
    _store_results(builder, pipeline.storage.grants, slots, loop, rows)
    builder.emit(Op.Return, NO_TYPE)
    remove_unreachable(module, function)
    remove_dead_code(module, function)
    # An application must supply whatever the preamble declares.
    for value in reversed(module.globals):
        if (value.op == Op.Variable or value.op in SPEC_CONSTANTS) and not value.users:
            value.remove()
    prices = PriceList(pipeline.settings.target.costs)
    cost = sum(map(prices.of, function.instructions()))
    inputs = inputs_read(function, builder.globals.inputs)
    if loop and rows:
        blocks = function.blocks[function.blocks.index(loop.body) : function.blocks.index(loop.latch)]
        each = sum(prices.of(value) for block in blocks for value in block)
        rows = rows._replace(group_size=loop.group_size, cost=round(each, 2))
        inputs.append(ResourceInput("rows"))
    spirv = finish(module)
    specialization = tuple(sorted(map(_describe_constant, specialization_constants(module))))
    return Hoisted(module, spirv, tuple(inputs), specialization, round(cost, 2), round(saving, 2), rows)


def _store_results(
    builder: PreambleBuilder, grants: Grants, slots: Sequence[Slot], loop: RowLoop | None, rows: RowLayout | None
) -> None:
    module, place = builder.module, grants.preamble_output or Binding(_UNBOUND_SET, 0)
    members, values = _results(module, slots, "uniforms")
    stores: list[tuple[Instruction, int, Instruction]] = []
    is_first = None
    if loop and rows:
        row_members, row_values = _results(module, slots, "rows")
        head = range_members(module, grants.extends_at or 0)
        block = new_block(module, [*head, *members, rows_member(module, row_members, rows)])
        output = declare_buffer(module, "predraw_uniforms", block, *place)
        for index, value in enumerate(row_values):
            builder.store(builder.access(output, len(block.members) - 1, loop.row, index), to_slot(builder, value))
        is_first = loop.close(output)
        stores += ((output, index, value) for index, value in enumerate(values, len(head)))
    elif values:
        output = declare_buffer(module, "predraw_uniforms", new_block(module, members), *place)
        stores += ((output, index, value) for index, value in enumerate(values))
    members, values = _results(module, slots, "push", grants.push.offset if grants.push else 0)
    if values:
        output = declare_buffer(module, "predraw_push", new_block(module, members), _UNBOUND_SET, 1)
        stores += ((output, index, value) for index, value in enumerate(values))
    if is_first:
        inside, after = builder.add_block(), builder.add_block()
        builder.branch_if(is_first, inside, after, merge=after)
        builder.resume_at(inside)
    for output, index, value in stores:
        builder.store(builder.access(output, index), to_slot(builder, value))
    if is_first:
        builder.branch(after)
        builder.resume_at(after)


def _results(
    module: Module, slots: Sequence[Slot], role: str, start: int = 0
) -> tuple[list[Member], list[Instruction]]:
    """A member for each value that is stored in a role, and those values."""
    results = [
        (slot.offset - start + at * series_stride(slot_type(module, value.type)), value)
        for slot in slots_in(slots, role)
        for at, value in enumerate(slot.computed)
    ]
    members = [Member(offset, slot_type(module, value.type), f"at{offset}") for offset, value in results]
    return members, [value for _, value in results]


def _describe_constant(constant: SpecializationConstant) -> SpecializationInput:
    type, bits = constant.type, constant.default
    if type.is_bool:
        return SpecializationInput(constant.id, "bool", bool(bits))
    if type.is_float:
        return SpecializationInput(constant.id, f"f{type.width}", bits_to_float(bits, type.width))
    letter, default = ("i", to_signed(bits, type.width)) if type.is_signed else ("u", bits)
    return SpecializationInput(constant.id, f"{letter}{type.width}", default)
