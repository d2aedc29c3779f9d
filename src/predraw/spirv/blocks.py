"""Declares structures whose members lie at given offsets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from predraw.spirv.enums import Decoration, Op
from predraw.spirv.interface import decoration_value
from predraw.spirv.ir import Type
from predraw.spirv.layout import Rule, place_member, size_of
from predraw.spirv.module import Module

_ROW = 16
_MOST_LONE_ROWS = 16
"""A longer gap is one array. Push constants, which WebGPU allows no array in, are never that long."""


class Member(NamedTuple):
    offset: int
    type: Type
    name: str


def new_block(module: Module, members: Sequence[Member], base: Type | None = None) -> Type:
    """A structure with these members, after those of `base`. Matrices are laid out by std140."""
    inherited = base.members if base else []
    block = module.new_type(Op.TypeStruct, [*inherited, *(member.type for member in members)])
    if base is not None:
        block.decorations, block.names = base.decorations, base.names
    for index, member in enumerate(members, len(inherited)):
        place_member(block, index, member.offset, Rule.STD140)
        block.set_name(member.name, index)
    return block


def padded(module: Module, members: Sequence[Member], start: int = 0, end: int = 0) -> list[Member]:
    """These members, and others from `start` on and up to `end`, such that each follows directly on the one before.

    ES 300, GL 330 and naga's WGSL give a member no offset. This way they put it there all the same, provided that no
    array or matrix has padding of its own that their rules lack.
    """
    result: list[Member] = []
    for member in members:
        result += (*_fillers(module, start, member.offset), member)
        stride = decoration_value(member.type, Decoration.ArrayStride)
        start = member.offset + (stride * (member.type.length or 0) if stride else size_of(member.type, Rule.STD140))
    return [*result, *_fillers(module, start, end)]


def _fillers(module: Module, start: int, end: int) -> Iterator[Member]:
    while start < end:
        rows = 0 if start % _ROW else (end - start) // _ROW
        type = module.vector_type(module.int_type(), 4 if rows else 1)
        if rows > _MOST_LONE_ROWS:
            type = module.new_type(Op.TypeArray, [type, module.uint(rows)])
            type.decorate(Decoration.ArrayStride, _ROW)
        yield Member(start, type, f"predraw_gap{start}")
        start += size_of(type, Rule.STD140)


def member_numbers(block: Type) -> dict[int, int]:
    """By their offsets."""
    offsets = (entry for entry in block.decorations if entry.kind == Decoration.Offset)
    return {entry.literals[0]: entry.member for entry in offsets}
