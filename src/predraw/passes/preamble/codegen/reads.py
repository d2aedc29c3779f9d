"""Lists what a finished preamble reads, for the manifest."""

from collections.abc import Iterator, Mapping

from predraw.analysis.memory import accesses_of, is_address, path_of
from predraw.passes.hoisted import ResourceInput
from predraw.spirv import Function, Instruction, Op
from predraw.spirv.layout import Placed

_LARGEST_BUFFER = 0xFFFFFFFF
"""Vulkan counts the bytes that a descriptor covers in 32 bits."""


def inputs_read(function: Function, variables: Mapping[Instruction, ResourceInput]) -> list[ResourceInput]:
    """By set, binding and element, then the push constants, then addresses. Variables that share a binding are one."""
    reads = [read for variable, resource in variables.items() for read in _reads(variable, resource)]
    # An array that is indexed at run time goes through the resolver for all its elements.
    indexed = {resource[:3] for resource, _ in reads if resource.element == "any"}
    spans: dict[ResourceInput, list[tuple[int, int]]] = {}
    for resource, span in reads:
        spans.setdefault(resource._replace(element="any") if resource[:3] in indexed else resource, []).extend(span)
    ordered = sorted(spans, key=lambda entry: (entry.set is None, entry.set, entry.binding, _rank(entry)))
    measured = {variables[length.args[0]] for length in function.find_all(Op.ArrayLength)}
    follows_addresses = any(is_address(load.args[0].type) for load in function.find_all(Op.Load))
    return [
        *(resource._replace(ranges=_merged(spans[resource]), needs_size=resource in measured) for resource in ordered),
        *[ResourceInput("addresses")] * follows_addresses,
    ]


def _rank(resource: ResourceInput) -> int:
    return -1 if resource.element == "any" else resource.element


def _reads(variable: Instruction, resource: ResourceInput) -> Iterator[tuple[ResourceInput, list[tuple[int, int]]]]:
    """For each load, its input and, if that is a buffer, the first byte and the one after the last."""
    for access in accesses_of(variable) or ():
        if access.op == Op.ArrayLength:
            yield resource, []
        elif access.op == Op.Load:
            type, path, source = variable.type.element, path_of(access.args[0]), resource
            if type.op in (Op.TypeArray, Op.TypeRuntimeArray):
                element = path.pop(0).integer
                type, source = type.element, resource._replace(element="any" if element is None else element)
            yield source, [_span(Placed(type), path)] if type.op == Op.TypeStruct else []


def _span(block: Placed, path: list[Instruction]) -> tuple[int, int]:
    """An index that is not a constant has been clamped, so it reaches from the first element to the last."""
    first = last = block
    for index in path:
        known = index.integer
        elements = _LARGEST_BUFFER if last.type.op == Op.TypeRuntimeArray else last.length
        first, last = first.child(known or 0), last.child(elements - 1 if known is None else known)
    return min(first.offset, _LARGEST_BUFFER), min(last.end, _LARGEST_BUFFER)


def _merged(spans: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return tuple((start, end - start) for start, end in merged)
