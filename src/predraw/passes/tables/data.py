"""A table's content as a flat run of scalars, and views of its parts."""

from typing import NamedTuple

from predraw.spirv import Bits, Instruction, Module, Op, Type
from predraw.spirv.constants import scalar_count
from predraw.spirv.layout import Rule, size_of

# Real scalars are unsigned bits, so negative numbers are free to stand for what is not known.
UNDEFINED = -1
VARYING = -2
SPECIALIZED = -3

Path = tuple[Instruction | int, ...]


class Data:
    """Interned, so that equal tables are one object."""

    def __init__(self, type: Type, scalars: tuple[int, ...]) -> None:
        self.type, self.scalars = type, scalars

    @property
    def size(self) -> int:
        """In bytes, with no padding."""
        return size_of(self.type, Rule.SCALAR)


class Axis(NamedTuple):
    """An index that is only known at run time picks one of `length` parts, which are `stride` scalars apart."""

    length: int
    stride: int


class Place(NamedTuple):
    """Where a path leads: to a `type` at `offset`, plus a step along each axis for each of `indices`."""

    type: Type
    offset: int
    axes: tuple[Axis, ...]
    indices: tuple[Instruction, ...]


class View(NamedTuple):
    """A value that is `data[path[0]][path[1]]...`."""

    data: Data
    path: Path = ()


def count_of(type: Type) -> int:
    return scalar_count(type) or 0


def locate(type: Type, path: Path) -> Place | None:
    """None if a constant index is out of range."""
    offset, axes, indices = 0, [], []
    for step in path:
        at = step if isinstance(step, int) else step.integer
        if at is None and isinstance(step, Instruction):
            axes.append(Axis(type.length or 0, count_of(type.element)))
            indices.append(step)
        elif at is None or at >= (type.length or 0):
            return None
        elif type.op == Op.TypeStruct:
            offset += sum(map(count_of, type.members[:at]))
        else:
            offset += at * count_of(type.element)
        type = type.child(at or 0)
    return Place(type, offset, tuple(axes), tuple(indices))


def scalar_types(type: Type) -> list[Type]:
    """The type of each scalar, in order."""
    if type.op == Op.TypeStruct:
        return [scalar for member in type.members for scalar in scalar_types(member)]
    if type.op == Op.TypeArray:
        return scalar_types(type.element) * (type.length or 0)
    return [type.scalar] * type.components


def constant_of(module: Module, type: Type, scalars: tuple[int, ...]) -> Instruction:
    """The constant with these scalars. Those that were never stored are zero."""
    remaining = iter(scalars)

    def take(part: Type) -> Bits:
        if part.is_scalar:
            return max(next(remaining), 0)
        return tuple(take(part.child(index)) for index in range(part.length or 0))

    return module.constant(type, take(type))
