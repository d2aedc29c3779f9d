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
from predraw.passes.preamble.storage.blocks import own_block, range_members, rows_member
from predraw.passes.preamble.storage.layout import Slot, slots_in
from predraw.passes.preamble.storage.slots import member_type, series_stride, slot_type, to_slot
from predraw.passes.settings import Binding
from predraw.spirv import NO_TYPE, Instruction, Module, Op, Type, bits_to_float, to_signed
from predraw.spirv.blocks import Member, member_numbers, new_block
from predraw.spirv.interface import declare_buffer
from predraw.spirv.ir import SPEC_CONSTANTS
from predraw.spirv.reflection import SpecializationConstant, specialization_constants

# Where the outputs of a preamble that only the CPU runs are declared. Its evaluators go by their names.
_UNBOUND_SET = 0xFFFF
_Results = dict[Member, Instruction]
"""A member for each value that is stored."""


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
    _store_results(builder, pipeline, slots, loop, rows)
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
    builder: PreambleBuilder,
    pipeline: PipelineContext,
    slots: Sequence[Slot],
    loop: RowLoop | None,
    rows: RowLayout | None,
) -> None:
    module, grants, is_portable = builder.module, pipeline.storage.grants, pipeline.settings.is_on("portable")
    uniforms = _results(module, slots_in(slots, "uniforms"), is_portable)
    pushed = _results(module, slots_in(slots, "push"), is_portable, grants.push.offset if grants.push else 0)
    members, outputs, is_first = list(uniforms), [], None
    in_row = _results(module, slots_in(slots, "rows"), is_portable) if rows else {}
    head = range_members(module, grants.extends_at or 0)
    if rows:
        members = [*head, *members, rows_member(module, list(in_row), rows, is_portable)]
    if members:
        place = grants.preamble_output or Binding(_UNBOUND_SET, 0)
        output = declare_buffer(module, "predraw_uniforms", own_block(module, members, is_portable), *place)
        outputs.append((output, uniforms))
        if loop and rows:
            block = output.data_type
            _store(builder, in_row, block.members[-1].element, output, len(block.members) - 1, loop.row)
            is_first = loop.close(output, member_numbers(block)[head[0].offset])
    if pushed:
        outputs.append(
            (declare_buffer(module, "predraw_push", new_block(module, list(pushed)), _UNBOUND_SET, 1), pushed)
        )
    if is_first:
        inside, after = builder.add_block(), builder.add_block()
        builder.branch_if(is_first, inside, after, merge=after)
        builder.resume_at(inside)
    for output, results in outputs:
        _store(builder, results, output.data_type, output)
    if is_first:
        builder.branch(after)
        builder.resume_at(after)


def _store(
    builder: PreambleBuilder, results: _Results, structure: Type, output: Instruction, *path: Instruction | int
) -> None:
    """`path` leads from the output to the structure that has the members."""
    numbers = member_numbers(structure)
    for member, value in results.items():
        builder.store(builder.access(output, *path, numbers[member.offset]), to_slot(builder, value, member.type))


def _results(module: Module, slots: Sequence[Slot], is_portable: bool, start: int = 0) -> _Results:
    results = {}
    for slot in slots:
        for at, value in enumerate(slot.computed):
            offset = slot.offset - start + at * series_stride(slot_type(module, value.type))
            name = f"{slot.name}_of{at}" if len(slot.computed) > 1 else slot.name
            results[Member(offset, member_type(module, value.type, 1, is_portable), name)] = value
    return results


def _describe_constant(constant: SpecializationConstant) -> SpecializationInput:
    type, bits = constant.type, constant.default
    if type.is_bool:
        return SpecializationInput(constant.id, "bool", bool(bits))
    if type.is_float:
        return SpecializationInput(constant.id, f"f{type.width}", bits_to_float(bits, type.width))
    letter, default = ("i", to_signed(bits, type.width)) if type.is_signed else ("u", bits)
    return SpecializationInput(constant.id, f"{letter}{type.width}", default)
