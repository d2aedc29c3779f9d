"""Copies the globals of one or more shaders into the preamble's module, once each."""

from typing import cast

from predraw.analysis.memory import is_storage_buffer, without_arrays
from predraw.passes.hoisted import ResourceInput
from predraw.passes.preamble.inputs import signature
from predraw.spirv import NO_TYPE, Annotation, Decoration, Instruction, Module, Op, StorageClass, Type
from predraw.spirv.interface import declare_buffer, place_of
from predraw.spirv.ir import CONSTANTS
from predraw.spirv.reflection import descriptor_of

_LAYOUT = frozenset(
    {Decoration.Offset, Decoration.ArrayStride, Decoration.MatrixStride, Decoration.RowMajor, Decoration.ColMajor}
)
_PUSH_CONSTANTS = ResourceInput("push-constants")


class GlobalCopier:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.inputs: dict[Instruction, ResourceInput] = {}
        """What the application must pass for each variable that was copied."""
        self._copies: dict[Instruction, Instruction] = {NO_TYPE: NO_TYPE}
        self._by_spelling: dict[object, Instruction] = {}

    def type(self, type: Type) -> Type:
        return cast("Type", self.copy(type))

    def pointer(self, address: Type) -> Type:
        """The type of a buffer address as a pointer. Everywhere else it is two words."""
        pointee, stride = self.type(address.element), _keep(address, frozenset({Decoration.ArrayStride}))
        if not stride:
            return self.module.pointer_type(pointee, StorageClass.PhysicalStorageBuffer)
        if (pointee, stride) not in self._by_spelling:
            copy = self._by_spelling[pointee, stride] = self.module.new_type(
                Op.TypePointer, [pointee], address.literals
            )
            copy.decorations = stride
        return cast("Type", self._by_spelling[pointee, stride])

    def copy(self, value: Instruction) -> Instruction:
        # Specialization constant expressions can chain further than Python can recurse.
        pending = [value]
        while pending:
            top = pending[-1]
            is_leaf = top.op in (Op.Variable, Op.TypePointer)
            if missing := [] if is_leaf else [part for part in (top.type, *top.args) if part not in self._copies]:
                pending += missing
            elif pending.pop() not in self._copies:
                self._copies[top] = self._make(top)
        return self._copies[value]

    def _make(self, value: Instruction) -> Instruction:
        module = self.module
        if value.op == Op.TypePointer:
            # As two words, a buffer address needs no capability, and no type can contain itself.
            return module.vector_type(module.int_type(), 2)
        if value.op == Op.Variable:
            key: object = (value.literals, place_of(value), signature(value.type))
            if key not in self._by_spelling:
                copy = self._by_spelling[key] = self._make_variable(value)
                found = descriptor_of(copy) if place_of(copy) else None
                self.inputs[copy] = ResourceInput(found.kind, found.set, found.binding) if found else _PUSH_CONSTANTS
            return self._by_spelling[key]
        type, args = self.type(value.type), [self._copies[arg] for arg in value.args]
        if value.op == Op.Undef:
            return module.null(type)
        # Interning drops the `WorkgroupSize` decoration, which would set the preamble's own size.
        if value.op in CONSTANTS:
            return module.value(value.op, type, args, value.literals)
        kept = _keep(value, _LAYOUT if isinstance(value, Type) else frozenset({Decoration.SpecId}))
        if value.op == Op.TypeStruct and value.args and value.args[-1].op == Op.TypeRuntimeArray:
            kept += _keep(value, frozenset({Decoration.Block}))
        if isinstance(value, Type) and not kept:
            return module.type(value.op, args, value.literals)
        key = (value.op, type, tuple(args), value.literals, kept)
        if key not in self._by_spelling:
            copy = self._by_spelling[key] = value.__class__(value.op, type, args, value.literals)
            copy.decorations = kept
            module.globals.append(copy)
        return self._by_spelling[key]

    def _make_variable(self, variable: Instruction) -> Instruction:
        module, whole, place = self.module, variable.type.element, place_of(variable)
        pointee = without_arrays(whole)
        if pointee.op != Op.TypeStruct:
            copy = module.add_variable(self.type(whole), StorageClass.UniformConstant)
            copy.decorations = _keep(
                variable, frozenset({Decoration.DescriptorSet, Decoration.Binding, Decoration.NonWritable})
            )
            return copy
        block = module.new_type(Op.TypeStruct, [self.type(member) for member in pointee.members])
        block.decorations = _keep(pointee, _LAYOUT)
        if place is None:
            block.decorate(Decoration.Block)
            return module.add_variable(block, StorageClass.PushConstant)
        is_uniform = not is_storage_buffer(variable)
        for member in () if is_uniform else range(len(block.members)):
            block.decorate(Decoration.NonWritable, member=member)
        array = None if whole is pointee else module.new_type(whole.op, [block, *map(self.copy, whole.args[1:])])
        return declare_buffer(module, f"input_{place[0]}_{place[1]}", block, *place, is_uniform, array)


def _keep(value: Instruction, kinds: frozenset[int]) -> tuple[Annotation, ...]:
    return tuple(Annotation(*entry[:4]) for entry in value.decorations if entry.kind in kinds)
