"""Which reads through buffer addresses the preamble may repeat.

The user promises that nothing writes what they reach. But one flag covers many shaders, so this checks what it can: an
address that comes from the same place as one that a stage writes through is not followed.
"""

from collections.abc import Iterable, Iterator

from predraw.analysis.memory import is_address, path_of, root_of, without_arrays
from predraw.passes.preamble.inputs import is_plain_data, may_change, unknown_decoration
from predraw.semantics.queries import MAX_VALUE_SCALARS, can_hold
from predraw.spirv import DEBUG_BASE, Instruction, Module, Op, StorageClass, Type
from predraw.spirv.interface import place_of
from predraw.spirv.ir import ACCESS_CHAINS
from predraw.spirv.layout import Placed, Rule, size_of
from predraw.support.graphs import reachable

ADDRESS_CHAINS = ACCESS_CHAINS | {Op.PtrAccessChain}
ADDRESS_CASTS = frozenset({Op.Bitcast, Op.ConvertUToPtr, Op.ConvertPtrToU})
ADDRESS_MOVES = frozenset(
    {Op.CopyObject, Op.CopyLogical, Op.Select, Op.Phi, Op.CompositeExtract, Op.CompositeConstruct, Op.CompositeInsert}
)
_NOT_WRITING = ADDRESS_CHAINS | ADDRESS_CASTS | ADDRESS_MOVES | {Op.Load, Op.FunctionCall, Op.ReturnValue}
_UNKNOWN = ("unknown",)
_ASSEMBLED = ("assembled",)
"""Stands for every address that is made of constants and 32-bit words, since any of those could be an offset."""
_PHYSICAL = (StorageClass.PhysicalStorageBuffer,)
_POINTERS = (Op.TypePointer, Op.TypeUntypedPointerKHR)


class Addresses:
    def __init__(self, modules: Iterable[Module]) -> None:
        """`modules` are all the stages of a pipeline."""
        self._written = {origin for module in modules for pointer in _written(module) for origin in _origins(pointer)}

    def obstacle(self, load: Instruction) -> str:
        """Why a load through an address must stay, or an empty string."""
        pointer = load.args[0]
        if not can_follow(root_of(pointer).type):
            return "the memory is volatile or coherent, or predraw does not model its layout"
        if self._written and (_UNKNOWN in self._written or not self._written.isdisjoint(_origins(pointer))):
            return "a stage may write through the same address"
        return ""


def can_follow(pointer: Type) -> bool:
    """A matrix takes its layout from the structure around it, so one that an address points straight at has none."""
    pointee = pointer.element
    is_known = is_plain_data(pointee) and without_arrays(pointee).op != Op.TypeMatrix
    return is_known and not may_change(pointee) and not unknown_decoration(pointee)


def holds_address(type: Type) -> bool:
    if type.op == Op.TypeStruct:
        return any(map(holds_address, dict.fromkeys(type.members)))
    return holds_address(type.element) if type.op == Op.TypeArray else is_address(type)


def can_carry(type: Type) -> bool:
    """Whether the preamble can hold a value of this type, with two words in place of each address."""
    if not holds_address(type):
        return can_hold(type)
    parts = () if is_address(type) else type.members if type.op == Op.TypeStruct else (type.element,)
    is_sized = type.op != Op.TypeArray or type.length is not None
    return is_sized and all(map(can_carry, parts)) and size_of(type, Rule.SCALAR) <= 4 * MAX_VALUE_SCALARS


def _written(module: Module) -> Iterator[Instruction]:
    """The addresses that anything but a load may access memory through."""
    for function in module.functions:
        for user in function.instructions():
            if user.op not in _NOT_WRITING and user.op < DEBUG_BASE:
                targets = user.args[:1] if user.op in (Op.Store, Op.CopyMemory) else user.args
                yield from (arg for arg in targets if arg.type.literals[:1] == _PHYSICAL and arg.type.op in _POINTERS)


def _origins(pointer: Instruction) -> list[tuple[object, ...]]:
    return list(_loaded_origins(pointer)) or [_ASSEMBLED]


def _loaded_origins(pointer: Instruction) -> Iterator[tuple[object, ...]]:
    """The places in memory that an address may have been computed from."""
    for value in reachable([pointer], _sources):
        load, inner = _loaded_from(value)
        if value.op in (Op.FunctionParameter, Op.FunctionCall):
            yield _UNKNOWN
        elif load.op == Op.Load and (is_address(value.type) or value.type.width * value.type.components != 32):
            root = root_of(load.args[0])
            if root.type.storage_class in (None, StorageClass.Function, StorageClass.Private, StorageClass.Workgroup):
                yield _UNKNOWN
                continue
            # An index that is not a constant may be any, so all the elements of an array count as its first.
            placed = Placed(root.type.element)
            for index in (*(index.integer or 0 for index in path_of(load.args[0])), *inner):
                placed = placed.child(index if placed.type.op == Op.TypeStruct else 0)
            yield root.type.storage_class, place_of(root), placed.offset


def _sources(value: Instruction) -> list[Instruction]:
    if value.op == Op.FunctionCall or _loaded_from(value)[0].op == Op.Load:
        return []
    if value.op in ADDRESS_CHAINS:
        return value.args[:1]
    return value.args[::2] if value.op == Op.Phi else value.args[1:] if value.op == Op.Select else value.args


def _loaded_from(value: Instruction) -> tuple[Instruction, tuple[int, ...]]:
    """The value that this one is a part or a copy of, and the path to that part."""
    path: tuple[int, ...] = ()
    while value.op in (Op.CompositeExtract, Op.CopyLogical):
        value, path = value.args[0], value.literals + path
    return value, path
