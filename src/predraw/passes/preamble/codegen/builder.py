"""The module of a preamble under construction, and the ways to add to it."""

from collections.abc import Callable, Sequence

from predraw.passes.preamble.codegen.copying import GlobalCopier
from predraw.spirv import (
    NO_TYPE,
    AddressingModel,
    Block,
    Builder,
    Capability,
    ExecutionMode,
    ExecutionModel,
    Instruction,
    Module,
    Op,
    Type,
)
from predraw.spirv.builder import add_phi
from predraw.spirv.interface import declare_main


class PreambleBuilder(Builder):
    """Emits at the end of the preamble, and gives an earlier instruction in place of an equal one."""

    def __init__(self, shaders: Sequence[Module], *, is_exact: bool) -> None:
        module = Module(max(shader.version for shader in shaders))
        declared = (capability for shader in shaders for capability in shader.capabilities)
        module.capabilities = list(dict.fromkeys([Capability.Shader, *declared]))
        module.extensions = list(dict.fromkeys(name for shader in shaders for name in shader.extensions))
        module.memory_model = max(shader.memory_model for shader in shaders)
        first = declare_main(module, ExecutionModel.GLCompute, [(ExecutionMode.LocalSize, (1, 1, 1))])
        self.function = first.function
        super().__init__(module, first)
        self.globals = GlobalCopier(module)
        self.is_exact = is_exact
        self.trusts_inputs = False
        """Whether it could read out of bounds or never end, with inputs that were meant for another shader."""
        self._emitted: dict[tuple[object, ...], Instruction] = {}

    def add_block(self) -> Block:
        self.function.blocks.append(Block(self.function))
        return self.function.blocks[-1]

    def resume_at(self, block: Block) -> None:
        """Go on in a block that what was emitted so far need not dominate."""
        self.anchor, self._emitted = block, {}

    def pointer_to(self, address: Instruction, like: Type) -> Instruction:
        """Turn two words into a pointer of the type that a shader's has."""
        module = self.module
        module.addressing_model = AddressingModel.PhysicalStorageBuffer64
        if module.version < (1, 5):
            module.require_extension("SPV_KHR_physical_storage_buffer")
        return self.emit(Op.Bitcast, self.globals.pointer(like), address)

    def emit(self, op: int, type: Type, *args: Instruction, literals: tuple[int, ...] = ()) -> Instruction:
        if type is NO_TYPE:
            return super().emit(op, type, *args, literals=literals)
        key = (op, type, literals, *args)
        if key not in self._emitted:
            self._emitted[key] = super().emit(op, type, *args, literals=literals)
        return self._emitted[key]

    def choose(self, condition: Instruction, if_true: Instruction, if_false: Instruction) -> Instruction:
        """A select for any type of data."""
        if if_true is if_false or if_true.type.is_scalar or if_true.type.op == Op.TypeVector:
            return if_true if if_true is if_false else self.select(condition, if_true, if_false)
        pairs = zip(self.parts(if_true), self.parts(if_false), strict=True)
        return self.construct(if_true.type, [self.choose(condition, *pair) for pair in pairs])

    def both(self, first: Instruction | None, second: Instruction | None) -> Instruction | None:
        """Predicates use None for true."""
        return self.binary(Op.LogicalAnd, first, second) if first and second else first or second

    def either(self, predicates: Sequence[Instruction | None]) -> Instruction | None:
        result: Instruction | None = self.module.constant(self.module.bool_type(), 0)
        for at, predicate in enumerate(predicates):
            result = predicate if at == 0 else result and predicate and self.binary(Op.LogicalOr, result, predicate)
        return result

    def guarded(self, condition: Instruction, compute: Callable[[], Instruction]) -> Instruction:
        """The value that `compute` emits, run only if the condition holds, and zero otherwise."""
        before, inside, after = self.anchor.block, self.add_block(), self.add_block()
        self.branch_if(condition, inside, after, merge=after)
        # Nothing is shared across the branch: what is emitted inside it does not dominate what follows.
        outer, self._emitted, self.anchor = self._emitted, {}, inside
        value = compute()
        self.branch(after)
        inside, self.anchor, self._emitted = self.anchor.block, after, outer
        return add_phi(after, value.type, [(value, inside), (self.module.null(value.type), before)])
