"""Ends the preamble with the stores of its results, and describes it for the application."""

from collections.abc import Iterator, Sequence

from predraw.analysis.memory import accesses_of, path_of
from predraw.passes.cleanup.dead_code import remove_dead_code
from predraw.passes.cleanup.finish import finish
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.passes.context import PipelineContext
from predraw.passes.hoisted import Hoisted, ResourceInput, SpecializationInput
from predraw.passes.preamble.codegen.builder import PreambleBuilder
from predraw.passes.preamble.prices import PriceList
from predraw.passes.preamble.storage.blocks import Member, new_block
from predraw.passes.preamble.storage.layout import Slot, slots_in
from predraw.passes.preamble.storage.slots import series_stride, slot_type, to_slot
from predraw.passes.settings import Binding, Grants
from predraw.spirv import NO_TYPE, Instruction, Op, bits_to_float, to_signed
from predraw.spirv.interface import declare_buffer
from predraw.spirv.ir import SPEC_CONSTANTS
from predraw.spirv.layout import Placed
from predraw.spirv.reflection import SpecializationConstant, specialization_constants

# Where the outputs of a preamble that only the CPU runs are declared. Its evaluators go by their names.
_UNBOUND_SET = 0xFFFF


def finish_preamble(
    pipeline: PipelineContext, builder: PreambleBuilder, slots: Sequence[Slot], saving: float
) -> Hoisted:
    module, function = builder.module, builder.function
    _store_results(builder, pipeline.storage.grants, slots)
    builder.emit(Op.Return, NO_TYPE)
    remove_unreachable(module, function)
    remove_dead_code(module, function)
    # An application must supply whatever the preamble declares.
    for value in reversed(module.globals):
        if (value.op == Op.Variable or value.op in SPEC_CONSTANTS) and not value.users:
            value.remove()
    cost = sum(map(PriceList(pipeline.settings.target.costs).of, function.instructions()))
    spirv = finish(module)
    specialization = tuple(sorted(map(_describe_constant, specialization_constants(module))))
    return Hoisted(module, spirv, _inputs_read(builder), specialization, round(cost, 2), round(saving, 2))


def _store_results(builder: PreambleBuilder, grants: Grants, slots: Sequence[Slot]) -> None:
    module = builder.module
    places = {"uniforms": grants.preamble_output or Binding(_UNBOUND_SET, 0), "push": Binding(_UNBOUND_SET, 1)}
    for role, place in places.items():
        start = grants.push.offset if role == "push" and grants.push else 0
        results = [
            (slot.offset - start + at * series_stride(slot_type(module, value.type)), value)
            for slot in slots_in(slots, role)
            for at, value in enumerate(slot.computed)
        ]
        if results:
            members = [Member(offset, slot_type(module, value.type), f"at{offset}") for offset, value in results]
            output = declare_buffer(module, f"predraw_{role}", new_block(module, members), *place)
            for index, (_, value) in enumerate(results):
                builder.store(builder.access(output, index), to_slot(builder, value))


def _inputs_read(builder: PreambleBuilder) -> tuple[ResourceInput, ...]:
    """By set and binding, and then the push constants. Variables that share a binding are one input."""
    spans: dict[ResourceInput, list[tuple[int, int]]] = {}
    for variable, resource in builder.globals.inputs.items():
        if variable.users:
            spans.setdefault(resource, []).extend(_spans_read(variable))
    ordered = sorted(spans, key=lambda resource: (resource.set is None, resource.set, resource.binding))
    return tuple(resource._replace(ranges=_merged(spans[resource])) for resource in ordered)


def _spans_read(variable: Instruction) -> Iterator[tuple[int, int]]:
    """For each load, the first byte and the one after the last."""
    for access in accesses_of(variable) or ():
        if access.op == Op.Load and variable.type.element.op == Op.TypeStruct:
            # An index that is not a constant has been clamped, so it reaches from the first element to the last.
            first = last = Placed(variable.type.element)
            for index in path_of(access.args[0]):
                known = index.integer
                first, last = first.child(known or 0), last.child(last.length - 1 if known is None else known)
            yield first.offset, last.end


def _merged(spans: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return tuple((start, end - start) for start, end in merged)


def _describe_constant(constant: SpecializationConstant) -> SpecializationInput:
    type, bits = constant.type, constant.default
    if type.is_bool:
        return SpecializationInput(constant.id, "bool", bool(bits))
    if type.is_float:
        return SpecializationInput(constant.id, f"f{type.width}", bits_to_float(bits, type.width))
    letter, default = ("i", to_signed(bits, type.width)) if type.is_signed else ("u", bits)
    return SpecializationInput(constant.id, f"{letter}{type.width}", default)
