"""Where values lie in a buffer: by the std140, std430 and scalar rules, or as a type's decorations declare."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from predraw.spirv.constants import default_bits
from predraw.spirv.enums import Decoration, Op
from predraw.spirv.interface import decoration_value
from predraw.spirv.ir import Type
from predraw.spirv.module import Module


class Rule(Enum):
    STD140 = "std140"
    STD430 = "std430"
    SCALAR = "scalar"


def align(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def scalar_size(type: Type) -> int:
    """The bytes in each scalar. A boolean is stored as 32 bits, and a buffer address as 64."""
    if type.op == Op.TypePointer:
        return 8
    return 4 if type.is_bool else type.width // 8


def alignment_of(type: Type, rule: Rule) -> int:
    if type.op == Op.TypeVector:
        return scalar_size(type) * (1 if rule is Rule.SCALAR else 2 if type.components == 2 else 4)
    if type.op not in (Op.TypeStruct, Op.TypeArray, Op.TypeRuntimeArray, Op.TypeMatrix):
        return scalar_size(type)
    parts = dict.fromkeys(type.members) if type.op == Op.TypeStruct else [type.element]
    return max([16 if rule is Rule.STD140 else 1, *(alignment_of(part, rule) for part in parts)])


def stride_of(type: Type, rule: Rule) -> int:
    """The distance between an array's elements, or between a matrix's columns."""
    return align(size_of(type.element, rule), alignment_of(type, rule))


def member_offsets(type: Type, rule: Rule) -> list[int]:
    """The offset of each member of a structure, and last the end of the final one."""
    offsets, end = [], 0
    for member in type.members:
        offsets.append(align(end, alignment_of(member, rule)))
        end = offsets[-1] + size_of(member, rule)
    return [*offsets, end]


def size_of(type: Type, rule: Rule) -> int:
    """A type's size, with the padding at the end of an array or a structure. A runtime array counts as empty."""
    if type.op == Op.TypeStruct:
        return align(member_offsets(type, rule)[-1], alignment_of(type, rule))
    if type.op in (Op.TypeArray, Op.TypeRuntimeArray, Op.TypeMatrix):
        return stride_of(type, rule) * (type.length or 0)
    return scalar_size(type) * type.components


def explicit_type(module: Module, type: Type, rule: Rule) -> Type:
    """A twin of `type` that can stand in a buffer: it has offsets and strides, and `uint` for each boolean."""
    if type.op == Op.TypeArray:
        array = module.new_type(Op.TypeArray, [explicit_type(module, type.element, rule), type.args[1]])
        array.decorate(Decoration.ArrayStride, stride_of(type, rule))
        return array
    if type.op == Op.TypeStruct:
        structure = module.new_type(Op.TypeStruct, [explicit_type(module, member, rule) for member in type.members])
        for index, offset in enumerate(member_offsets(type, rule)[:-1]):
            place_member(structure, index, offset, rule)
        return structure
    return module.vector_type(module.int_type(), type.components) if type.is_bool else type


def place_member(structure: Type, index: int, offset: int, rule: Rule) -> None:
    """Decorate a structure's member with its offset and, if it holds matrices, their layout."""
    structure.decorate(Decoration.Offset, offset, member=index)
    inner = structure.members[index]
    while inner.op in (Op.TypeArray, Op.TypeRuntimeArray):
        inner = inner.element
    if inner.op == Op.TypeMatrix:
        structure.decorate(Decoration.ColMajor, member=index)
        structure.decorate(Decoration.MatrixStride, stride_of(inner, rule), member=index)


class Placed(NamedTuple):
    """A value in a buffer, where its decorations put it. Start from `Placed(block_type)`."""

    type: Type
    offset: int = 0
    matrix_stride: int = 0
    row_major: bool = False

    @property
    def stride(self) -> int:
        """The distance between the parts of an array, a matrix or a vector."""
        if self.type.op == Op.TypeMatrix:
            return scalar_size(self.type) if self.row_major else self.matrix_stride
        if self.type.op == Op.TypeVector:
            return self.matrix_stride if self.row_major else scalar_size(self.type)
        return decoration_value(self.type, Decoration.ArrayStride) or 0

    @property
    def length(self) -> int:
        """The number of parts. A specialization constant counts at its default, and a runtime array as empty."""
        return (default_bits(self.type.args[1]) if self.type.op == Op.TypeArray else self.type.length) or 0

    @property
    def end(self) -> int:
        """The offset just past the last byte that holds data."""
        if self.type.op == Op.TypeStruct:
            return max((self.child(index).end for index in range(self.length)), default=self.offset)
        if self.type.is_scalar or self.type.op == Op.TypePointer:
            return self.offset + scalar_size(self.type)
        return self.child(self.length - 1).end if self.length else self.offset

    def child(self, index: int) -> "Placed":
        type = self.type
        if type.op != Op.TypeStruct:
            return Placed(type.element, self.offset + index * self.stride, self.matrix_stride, self.row_major)
        offset = decoration_value(type, Decoration.Offset, index) or 0
        matrix_stride = decoration_value(type, Decoration.MatrixStride, index) or 0
        # Some front ends also mark members that hold no matrix as row-major.
        row_major = matrix_stride > 0 and type.has(Decoration.RowMajor, index)
        return Placed(type.members[index], self.offset + offset, matrix_stride, row_major)

    def scalars(self) -> Iterator["Placed"]:
        """Every scalar and buffer address inside, in the order of the type's parts."""
        if self.type.is_scalar or self.type.op == Op.TypePointer:
            yield self
        for index in range(self.length):
            yield from self.child(index).scalars()


def free_from(placed: Placed) -> int:
    """The first offset at which a new member may follow this one, or the members of a block."""
    members = map(placed.child, range(placed.length)) if placed.type.is_block else (placed,)
    # No member may start in the padding at the end of an array, a matrix or a structure.
    return max(
        (
            max(member.offset + member.length * member.stride, align(member.end, 16))
            if member.type.op in (Op.TypeArray, Op.TypeMatrix, Op.TypeStruct)
            else member.end
            for member in members
        ),
        default=0,
    )
