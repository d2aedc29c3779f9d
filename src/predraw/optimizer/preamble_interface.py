"""Reads from a preamble's module what its manifest says of it: the bytes and the constants that it depends on."""

from collections.abc import Iterable, Iterator

from predraw.analysis.memory import accesses_of, path_of
from predraw.host.manifest import PUSH_CONSTANTS, PreambleInput, Specialization
from predraw.host.pointers import OUTPUT_NAMES
from predraw.spirv import Instruction, Module, Op, StorageClass, bits_to_float, to_signed
from predraw.spirv.layout import Placed
from predraw.spirv.reflection import SpecializationConstant, reflect

_Range = tuple[int, int]
"""The first byte and the one after the last."""


def describe_interface(module: Module) -> tuple[tuple[PreambleInput, ...], tuple[Specialization, ...]]:
    reflection = reflect(module)
    read: dict[PreambleInput, list[_Range]] = {}
    for each in reflection.descriptors:
        if each.variable.name not in OUTPUT_NAMES:
            read.setdefault(PreambleInput(each.kind, each.set, each.binding), []).extend(_bytes_read(each.variable))
    for variable in module.variables(StorageClass.PushConstant):
        read[PreambleInput(PUSH_CONSTANTS)] = list(_bytes_read(variable))
    inputs = tuple(entry._replace(ranges=_merged(ranges)) for entry, ranges in read.items())
    return inputs, tuple(sorted(map(_specialization, reflection.specialization)))


def _bytes_read(variable: Instruction) -> Iterator[_Range]:
    for access in accesses_of(variable) or ():
        if access.op == Op.Load and variable.type.element.op == Op.TypeStruct:
            # An index that is not a constant has been clamped, so it reaches from the first element to the last.
            first = last = Placed(variable.type.element)
            for index in path_of(access.args[0]):
                known = index.integer
                first, last = first.child(known or 0), last.child(last.length - 1 if known is None else known)
            yield first.offset, last.end


def _merged(ranges: Iterable[_Range]) -> tuple[tuple[int, int], ...]:
    """Offsets and lengths, in order and without overlap."""
    merged: list[list[int]] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return tuple((start, end - start) for start, end in merged)


def _specialization(constant: SpecializationConstant) -> Specialization:
    type, bits = constant.type, constant.default
    if type.is_bool:
        return Specialization(constant.id, "bool", bool(bits))
    if type.is_float:
        return Specialization(constant.id, f"f{type.width}", bits_to_float(bits, type.width))
    letter, default = ("i", to_signed(bits, type.width)) if type.is_signed else ("u", bits)
    return Specialization(constant.id, f"{letter}{type.width}", default)
