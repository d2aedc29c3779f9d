"""Where a load from a uniform buffer or the push constants reads, and what is known to be there."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from predraw.analysis.memory import is_constant_buffer, is_plain_access, path_of, root_of
from predraw.passes.known import KnownValue
from predraw.spirv import Instruction, Module, Op, StorageClass, Type
from predraw.spirv.interface import Place, place_of
from predraw.spirv.layout import Placed, scalar_size
from predraw.spirv.specialization import scalar_name

_ARRAYS = (Op.TypeArray, Op.TypeRuntimeArray)
_Buffer = tuple[Place | None, int]


class Location(NamedTuple):
    """A part of a uniform block. One that is a scalar is called a word, whatever its width."""

    variable: Instruction
    path: tuple[int, ...]
    placed: Placed

    @staticmethod
    def of(variable: Instruction) -> "Location":
        return Location(variable, (), Placed(variable.type.element))

    @property
    def type(self) -> Type:
        return self.placed.type

    @property
    def buffer(self) -> _Buffer:
        """The set and binding, or None for push constants, and the place in an array of buffers."""
        is_array = self.variable.type.element.op in _ARRAYS
        return place_of(self.variable), self.path[0] if is_array and self.path else 0

    @property
    def final_element(self) -> int | None:
        """Which element it is in, of the array that ends a buffer. An application may bind only the first few."""
        type, path = self.variable.type.element, self.path
        if type.op in _ARRAYS:
            type, path = type.element, path[1:]
        while type.op == Op.TypeStruct and path[:1] == (len(type.members) - 1,):
            type, path = type.members[-1], path[1:]
        return path[0] if type.op in _ARRAYS and path and place_of(self.variable) else None

    def has_child(self, index: int) -> bool:
        return index < self.placed.length or (self.type.op in _ARRAYS and self.type.length is None)

    def child(self, index: int) -> "Location":
        # An array of buffers has no stride, so each starts at 0.
        return Location(self.variable, (*self.path, index), self.placed.child(index))

    def children(self) -> "list[Location]":
        return [self.child(index) for index in range(self.placed.length)]

    def words(self) -> "Iterator[Location]":
        if self.type.is_scalar:
            yield self
        for child in self.children():
            yield from child.words()

    def holding(self, bits: int, name: str = "") -> KnownValue:
        """The fact that this word has these bits."""
        place, element = self.buffer
        data = bits.to_bytes(scalar_size(self.type), "little")
        return KnownValue(place, self.placed.offset, data, element, name=name, type=scalar_name(self.type))


def uniform_blocks(module: Module) -> list[Instruction]:
    variables = module.variables(StorageClass.Uniform, StorageClass.PushConstant)
    return [variable for variable in variables if is_constant_buffer(variable)]


def locate(
    load: Instruction, number: Callable[[Instruction], int | None] = lambda index: index.integer
) -> tuple[Location, bool] | None:
    """The smallest part of a uniform block that a load is known to stay in, and whether it reads just that."""
    root = root_of(load.args[0])
    if not is_constant_buffer(root) or not is_plain_access(load):
        return None
    location = Location.of(root)
    for index in path_of(load.args[0]):
        if (at := number(index)) is None or not location.has_child(at):
            return location, False
        location = location.child(at)
    return location, True


class KnownMemory:
    def __init__(self, values: Iterable[KnownValue]) -> None:
        self._bytes: dict[_Buffer, dict[int, int]] = {}
        self._held: dict[tuple[_Buffer, int], float] = {}
        for value in values:
            self._held[(value.place, value.element), value.offset] = value.held
            self._bytes.setdefault((value.place, value.element), {}).update(enumerate(value.data, value.offset))

    def __bool__(self) -> bool:
        return bool(self._bytes)

    def bits(self, word: Location) -> int | None:
        type, known = word.type, self._bytes.get(word.buffer, {})
        if not type.is_scalar or not (type.is_integer or type.is_float):
            return None
        places = range(word.placed.offset, word.placed.offset + scalar_size(type))
        return (
            int.from_bytes(bytes(known[at] for at in places), "little") if all(at in known for at in places) else None
        )

    def held(self, word: Location) -> float:
        return self._held.get((word.buffer, word.placed.offset & ~3), 1.0)

    def knows_any_of(self, location: Location) -> bool:
        if not location.path and location.type.op in _ARRAYS:
            return any(place == location.buffer[0] for place, _ in self._bytes)
        known, start, end = self._bytes.get(location.buffer, {}), location.placed.offset, location.placed.end
        if len(known) < end - start:
            return any(start <= at < end for at in known)
        return any(at in known for at in range(start, end))
