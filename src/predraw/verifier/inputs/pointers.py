"""Finds the members of a module's blocks that hold buffer addresses, and what each points at."""

from collections.abc import Iterable, Iterator

from predraw.analysis.memory import path_of, root_of
from predraw.spirv import NO_TYPE, Decoration, Function, Instruction, Module, Op, StorageClass, Type
from predraw.spirv.calls import callee
from predraw.spirv.interface import decoration_value
from predraw.spirv.layout import Placed, align
from predraw.support.graphs import reachable
from predraw.verifier.fields import Field

_PASSING = (Op.CopyObject, Op.CopyLogical, Op.Bitcast, Op.IAdd, Op.ISub, Op.CompositeExtract, Op.CompositeConstruct)
_LOCAL = (StorageClass.Function, StorageClass.Private)


class Pointers:
    def __init__(self, modules: Iterable[Module]) -> None:
        self.values: dict[Type, list[Instruction]] = {}
        """The instructions that give an address, by its type."""
        self._integers: dict[tuple[Type, int], Type] = {}
        """The members that are integers by their type, but become addresses."""
        self._strides: dict[Type, int] = {}
        """For the types of address that a shader does arithmetic on, the distance between two of their targets."""
        for function in (function for module in modules for function in module.functions):
            for value in (*function.parameters, *function.instructions()):
                if value.type.storage_class == StorageClass.PhysicalStorageBuffer:
                    self._note(value)

    def as_address(self, field: Field) -> Field | None:
        """The field as 64-bit words with their `pointer` type, if it holds addresses."""
        if field.pointer is not None:
            return field
        if field.owner not in self._integers or field.is_float:
            return None
        field = field._replace(pointer=self._integers[field.owner])
        if field.dtype[1] == "4" and field.shape[-1:] == (2,) and field.strides[-1] == 4:
            return field._replace(dtype="u8", shape=field.shape[:-1], strides=field.strides[:-1], name=field.name[:-1])
        return field if field.dtype[1] == "8" else None

    def target(self, pointer: Type) -> Type:
        """A block that describes the memory at such an address."""
        pointee = pointer.element
        if pointer in self._strides:
            pointee = Type(Op.TypeRuntimeArray, NO_TYPE, [pointee])
            pointee.decorate(Decoration.ArrayStride, self._strides[pointer])
        return pointee if pointee.op == Op.TypeStruct else Type(Op.TypeStruct, NO_TYPE, [pointee])

    def _note(self, value: Instruction) -> None:
        pointer = value.type
        self.values.setdefault(pointer, []).append(value)
        if value.op == Op.PtrAccessChain:
            base = value.args[0].type
            self._strides[base] = decoration_value(base, Decoration.ArrayStride) or 4
        if value.op not in (Op.ConvertUToPtr, Op.Bitcast) or not value.args[0].type.is_integer:
            return
        for source in reachable([value.args[0]], _sources):
            if member := _member(source):
                self._integers.setdefault(member, pointer)
            elif source.op == Op.IAdd and (size := Placed(pointer.element).end) and not _is_open(pointer.element):
                factors = source.args[1].args if source.args[1].op == Op.IMul else ()
                steps = (factor.integer for factor in factors if size <= (factor.integer or 0) < 2 * size + 16)
                self._strides.setdefault(pointer, next(steps, None) or align(size, 4))


def _is_open(type: Type) -> bool:
    return type.op == Op.TypeRuntimeArray or (type.op == Op.TypeStruct and any(map(_is_open, type.members)))


def _sources(value: Instruction) -> Iterator[Instruction]:
    """Where an integer comes from. Of a sum, the first operand is taken for the address."""
    if value.op in _PASSING:
        yield value.args[0]
    elif value.op in (Op.Phi, Op.Select):
        yield from value.args[::2] if value.op == Op.Phi else value.args[1:]
    elif value.op == Op.Load and value.args[0].type.storage_class in _LOCAL:
        yield root_of(value.args[0])
    elif value.op == Op.Variable:
        yield from (user.args[1] for user in value.users if user.op == Op.Store)
    elif value.op == Op.FunctionCall:
        yield from (ending.args[0] for ending in callee(value).find_all(Op.ReturnValue))
    elif value.op == Op.FunctionParameter:
        signatures = (user for user in value.type.users if user.op == Op.TypeFunction)
        for function in (user for signature in signatures for user in signature.users if isinstance(user, Function)):
            if value in function.parameters:
                position = 1 + function.parameters.index(value)
                yield from (call.args[position] for call in function.users if call.op == Op.FunctionCall)


def _member(value: Instruction) -> tuple[Type, int] | None:
    """The innermost structure, and its member, that a value is read from."""
    if value.op == Op.Load and value.args[0].type.storage_class not in _LOCAL:
        type, path = root_of(value.args[0]).type.element, [index.integer or 0 for index in path_of(value.args[0])]
    elif value.op == Op.CompositeExtract:
        type, path = value.args[0].type, list(value.literals)
    else:
        return None
    found = None
    for index in path:
        found = (type, index) if type.op == Op.TypeStruct else found
        type = type.child(index)
    return found
