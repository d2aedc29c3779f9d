"""Adds instructions at one place in a function."""

from collections.abc import Sequence

from predraw.spirv.enums import Op, StorageClass
from predraw.spirv.ir import NO_TYPE, Block, Function, Instruction, Type
from predraw.spirv.module import Module


class Builder:
    """Emits before `anchor`, with the anchor's source line. A block as the anchor means that block's end."""

    def __init__(self, module: Module, anchor: Instruction) -> None:
        self.module = module
        self.anchor = anchor
        self.line = anchor.prev.line if isinstance(anchor, Block) else anchor.line

    def emit(self, op: int, type: Type, *args: Instruction, literals: tuple[int, ...] = ()) -> Instruction:
        instruction = Instruction(op, type, list(args), literals)
        instruction.line = self.line
        instruction.move_before(self.anchor)
        return instruction

    def binary(self, op: int, left: Instruction, right: Instruction | int) -> Instruction:
        """An operation whose result has its left operand's type. An `int` stands for a constant's bits."""
        return self.emit(op, left.type, left, self._operand_like(left, right))

    def compare(self, op: int, left: Instruction, right: Instruction | int) -> Instruction:
        result = self.module.vector_type(self.module.bool_type(), left.type.components)
        return self.emit(op, result, left, self._operand_like(left, right))

    def select(self, condition: Instruction, if_true: Instruction, if_false: Instruction) -> Instruction:
        """Choose between scalars or vectors. Before SPIR-V 1.4 the condition must be as long as they are."""
        if condition.type.components != if_true.type.components:
            condition = self.splat(condition, if_true.type.components)
        return self.emit(Op.Select, if_true.type, condition, if_true, if_false)

    def bitcast(self, value: Instruction, type: Type) -> Instruction:
        return value if value.type is type else self.emit(Op.Bitcast, type, value)

    def construct(self, type: Type, parts: Sequence[Instruction]) -> Instruction:
        """A composite from its parts, or a scalar from itself."""
        return parts[0] if type.is_scalar else self.emit(Op.CompositeConstruct, type, *parts)

    def splat(self, value: Instruction, length: int) -> Instruction:
        return self.construct(self.module.vector_type(value.type, length), [value] * length)

    def extract(self, composite: Instruction, *indices: int) -> Instruction:
        type = composite.type
        for index in indices:
            type = type.child(index)
        return self.emit(Op.CompositeExtract, type, composite, literals=indices) if indices else composite

    def parts(self, value: Instruction) -> list[Instruction]:
        """Each part of a composite, or a scalar alone."""
        return [value] if value.type.is_scalar else [self.extract(value, at) for at in range(value.type.length or 0)]

    def access(self, pointer: Instruction, *indices: Instruction | int) -> Instruction:
        """A pointer to a part of what `pointer` points at."""
        if not indices:
            return pointer
        values = [self.module.uint(index) if isinstance(index, int) else index for index in indices]
        type = pointer.type.element
        for value in values:
            type = type.child(value.integer or 0)
        return self.emit(Op.AccessChain, self.module.pointer_type(type, pointer.type.literals[0]), pointer, *values)

    def load(self, pointer: Instruction, *indices: Instruction | int) -> Instruction:
        pointer = self.access(pointer, *indices)
        return self.emit(Op.Load, pointer.type.element, pointer)

    def store(self, pointer: Instruction, value: Instruction) -> Instruction:
        return self.emit(Op.Store, NO_TYPE, pointer, value)

    def branch(self, target: Block) -> Instruction:
        return self.emit(Op.Branch, NO_TYPE, target)

    def branch_if(self, condition: Instruction, if_true: Block, if_false: Block, merge: Block | None = None) -> None:
        """End the block with a conditional branch, which is a selection if it has a `merge`."""
        if merge is not None:
            self.emit(Op.SelectionMerge, NO_TYPE, merge, literals=(0,))
        self.emit(Op.BranchConditional, NO_TYPE, condition, if_true, if_false)

    def _operand_like(self, model: Instruction, operand: Instruction | int) -> Instruction:
        return self.module.constant(model.type, operand) if isinstance(operand, int) else operand


def add_local(module: Module, function: Function, type: Type) -> Instruction:
    """Declare a variable in a function."""
    variable = Instruction(Op.Variable, module.pointer_type(type, StorageClass.Function), [], (StorageClass.Function,))
    variable.move_before(function.blocks[0].next)
    return variable


def add_phi(block: Block, type: Type, incoming: Sequence[tuple[Instruction, Block]] = ()) -> Instruction:
    """Start a block with a new phi."""
    phi = Instruction(Op.Phi, type, [operand for pair in incoming for operand in pair])
    phi.move_before(block.next)
    return phi
