"""Turns a preamble's variables, access chains, loads and stores into byte offsets in a `Program`'s memories."""

from collections.abc import Iterator
from typing import NamedTuple

from predraw.host.manifest import ADDRESSES, ANY_ELEMENT, BUFFER_DESCRIPTORS, PUSH_CONSTANTS, ROWS, Preamble
from predraw.host.program import PUSH, UNIFORMS, Memory, Program
from predraw.semantics.integer_formulas import sresize, unsigned_min
from predraw.semantics.scalars import Scalar, Value
from predraw.spirv import Bits, Instruction, Op, StorageClass, Type, constant_bits
from predraw.spirv.constants import scalar_count
from predraw.spirv.interface import place_of
from predraw.spirv.layout import Placed, Rule, member_offsets, scalar_size, size_of, stride_of
from predraw.support.errors import PredrawError

OUTPUT_NAMES = {"predraw_uniforms": UNIFORMS, "predraw_push": PUSH}
MAX_LOCAL_BYTES = 1 << 20

_MAX_INDEX = 0xFFFFFFFF


class Pointer(NamedTuple):
    """A place in a memory. `placed` has the constant part of its offset, and `dynamic_offset` the rest."""

    memory: int
    placed: Placed
    is_local: bool
    """Local types have no decorations, so they are laid out by the scalar rule."""
    dynamic_offset: Scalar | None = None
    descriptor: Scalar | None = None
    """The index into an array of descriptors, if that is only known at run time."""
    is_address: bool = False
    """Whether the offset is a buffer address."""

    def child(self, index: int) -> "Pointer":
        type = self.placed.type
        if not self.is_local:
            return self._replace(placed=self.placed.child(index))
        offset = member_offsets(type, Rule.SCALAR)[index] if type.op == Op.TypeStruct else index * self._stride()
        return Pointer(self.memory, Placed(type.child(index), self.placed.offset + offset), True, self.dynamic_offset)

    def element(self, index: Scalar) -> "Pointer":
        """The part at an index known only at run time. A negative or huge one lands past the end of any memory."""
        return self.child(0).moved(index, self._stride())

    def moved(self, index: Scalar, stride: int) -> "Pointer":
        """The place that many strides further on. Only a buffer address can also move back."""
        if self.is_address:
            wide = sresize(index, 64)
        else:
            wide = unsigned_min(index, index.like(_MAX_INDEX)) if index.width > 32 else sresize(index, 32).resize(64)
        distance = wide * stride
        return self._replace(dynamic_offset=distance if self.dynamic_offset is None else self.dynamic_offset + distance)

    def parts(self) -> "list[Pointer]":
        length = self.placed.type.length
        if length is None:
            raise PredrawError("the preamble copies a value whose size is not fixed")
        return [self.child(index) for index in range(length)]

    def _stride(self) -> int:
        return stride_of(self.placed.type, Rule.SCALAR) if self.is_local else self.placed.stride


def declare(program: Program, preamble: Preamble, variable: Instruction) -> tuple[Pointer, Instruction | None]:
    """A variable's memory, and its initializer if that must still be stored."""
    if variable.literals[0] in (StorageClass.Function, StorageClass.Private):
        return _declare_local(program, variable)
    if variable.name in OUTPUT_NAMES:
        return _declare_output(program, preamble, variable), None
    return descriptor(program, preamble, variable, 0), None


def descriptor(program: Program, preamble: Preamble, variable: Instruction, index: int | Scalar) -> Pointer:
    """An input's block. `index` picks it from an array of descriptors."""
    type = variable.type.element
    block = Placed(type if type.op == Op.TypeStruct else type.element)
    is_push = variable.literals[0] == StorageClass.PushConstant
    for position, entry in enumerate(preamble.inputs):
        matches = entry.descriptor == PUSH_CONSTANTS if is_push else place_of(variable) == (entry.set, entry.binding)
        if not matches or entry.descriptor not in BUFFER_DESCRIPTORS or block.type.op != Op.TypeStruct:
            continue
        if entry.element == ANY_ELEMENT:
            key = index.resize(64) if isinstance(index, Scalar) else Scalar(program, program.constant(index, 64), 64)
            return Pointer(program.number_of(Memory(input=position, access="element")), block, False, descriptor=key)
        if isinstance(index, int) and entry.element == index:
            return Pointer(program.number_of(Memory(input=position)), block, False)
    raise PredrawError("the preamble reads something that is not a buffer among the manifest's inputs")


def from_address(program: Program, preamble: Preamble, address: Scalar, pointee: Type) -> Pointer:
    memory = Memory(input=_position_of(preamble, ADDRESSES), access="address")
    return Pointer(program.number_of(memory), Placed(pointee), False, address, is_address=True)


def address_of(program: Program, pointer: Pointer) -> Scalar:
    return Scalar(program, _offset(program, pointer), 64)


def member(program: Program, preamble: Preamble, pointer: Pointer, index: int) -> Pointer:
    """A part at a constant index. The array that ends the uniforms is the rows, which have a memory of their own."""
    part = pointer.child(index)
    if pointer.memory != UNIFORMS or preamble.rows is None or part.placed.type.op != Op.TypeRuntimeArray:
        return part
    rows = Placed(part.placed.type)
    if preamble.rows.stride != rows.stride:
        raise PredrawError("the preamble's rows are not those of the manifest")
    memory = Memory(input=_position_of(preamble, ROWS), access="rows", stride=rows.stride)
    return Pointer(program.number_of(memory), rows, False)


def holds_one_constant(variable: Instruction) -> bool:
    """Whether a local variable is only ever given one constant, which can then be its initial data."""
    if variable.op != Op.Variable or variable.literals[0] != StorageClass.Function or variable.args:
        return False
    stores = list(_stores(variable))
    return len(stores) == 1 and stores[0].args[0] is variable and constant_bits(stores[0].args[1]) is not None


def load(program: Program, pointer: Pointer) -> Value:
    type = pointer.placed.type
    if not type.is_scalar:
        return [load(program, part) for part in pointer.parts()]
    width = 8 * scalar_size(type)
    if program.memories[pointer.memory].access == "rows":
        raise PredrawError("the preamble reads its rows")
    descriptor = () if pointer.descriptor is None else (pointer.descriptor.handle,)
    register = program.add_step("load", width, (_offset(program, pointer), *descriptor), pointer.memory)
    scalar = Scalar(program, register, width, type.op == Op.TypeFloat)
    return scalar > 0 if type.op == Op.TypeBool else scalar


def store(program: Program, pointer: Pointer, value: Value) -> None:
    memory = program.memories[pointer.memory]
    if memory.input is not None and memory.access != "rows":
        raise PredrawError("the preamble writes to one of its inputs")
    if isinstance(value, Scalar):
        stored = value.resize(32) if value.width == 1 else value
        program.add_step("store", 0, (_offset(program, pointer), stored.handle), pointer.memory)
        return
    for part, part_value in zip(pointer.parts(), value, strict=True):
        store(program, part, part_value)


def array_length(program: Program, block: Pointer, member: int) -> Scalar:
    if program.memories[block.memory].access != "direct":
        raise PredrawError("the preamble asks for the size of memory that it finds through a resolver")
    array = block.placed.child(member)
    size = Scalar(program, program.add_step("size", 64, (), block.memory), 64)
    return (size > array.offset).choose((size - array.offset).apply("udiv", array.stride), 0).resize(32)


def _offset(program: Program, pointer: Pointer) -> int:
    if pointer.dynamic_offset is None:
        return program.constant(min(pointer.placed.offset, (1 << 64) - 1), 64)
    return (pointer.dynamic_offset + pointer.placed.offset if pointer.placed.offset else pointer.dynamic_offset).handle


def _position_of(preamble: Preamble, kind: str) -> int:
    for position, entry in enumerate(preamble.inputs):
        if entry.descriptor == kind:
            return position
    raise PredrawError(f"the preamble needs {kind} among the manifest's inputs")


def _declare_output(program: Program, preamble: Preamble, variable: Instruction) -> Pointer:
    memory = OUTPUT_NAMES[variable.name]
    if memory == UNIFORMS and preamble.rows:
        # The range of rows opens the uniforms. On the GPU, the application has put it there.
        given = program.number_of(Memory(input=_position_of(preamble, ROWS)))
        start = program.constant(0, 64)
        program.add_step("store", 0, (start, program.add_step("load", 64, (start,), given)), UNIFORMS)
    return Pointer(memory, Placed(variable.type.element, -preamble.offset if memory == UNIFORMS else 0), False)


def _declare_local(program: Program, variable: Instruction) -> tuple[Pointer, Instruction | None]:
    type = variable.type.element
    if scalar_count(type) is None or (size := size_of(type, Rule.SCALAR)) > MAX_LOCAL_BYTES:
        raise PredrawError(f"a variable of the preamble has no fixed size of at most {MAX_LOCAL_BYTES >> 20} MiB")
    pointer = Pointer(len(program.memories), Placed(type), True)
    initializer = next(_stores(variable)).args[1] if holds_one_constant(variable) else next(iter(variable.args), None)
    initial = bytearray(size)
    if initializer is not None and (bits := constant_bits(initializer)) is not None:
        _write(initial, pointer, bits)
        initializer = None
    program.memories.append(Memory(bytes(initial)))
    return pointer, initializer


def _write(data: bytearray, pointer: Pointer, bits: Bits) -> None:
    if isinstance(bits, int):
        start, size = pointer.placed.offset, scalar_size(pointer.placed.type)
        data[start : start + size] = bits.to_bytes(size, "little")
        return
    for part, part_bits in zip(pointer.parts(), bits, strict=True):
        _write(data, part, part_bits)


def _stores(pointer: Instruction) -> Iterator[Instruction]:
    for user in pointer.users:
        if user.type.op == Op.TypePointer:
            yield from _stores(user)
        elif user.op != Op.Load and user.args[0] is pointer:
            yield user
