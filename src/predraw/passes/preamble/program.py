"""The preamble under construction: a compute shader for one invocation, from which the C and NumPy forms come too."""

from collections.abc import Sequence

from predraw.passes.preamble.copying import GlobalCopier
from predraw.spirv import (
    NO_TYPE,
    Block,
    Builder,
    Capability,
    EntryPoint,
    ExecutionMode,
    ExecutionModel,
    Function,
    Instruction,
    Mode,
    Module,
    Op,
    Type,
)
from predraw.spirv.builder import add_phi
from predraw.spirv.ir import SPEC_CONSTANTS


class Program(Builder):
    """Emits at the end of the preamble, and gives an earlier instruction in place of an equal one."""

    def __init__(self, shaders: Sequence[Module], *, is_exact: bool) -> None:
        module = Module(max(shader.version for shader in shaders))
        module.capabilities = list(dict.fromkeys([Capability.Shader, *(c for m in shaders for c in m.capabilities)]))
        module.extensions = list(dict.fromkeys(name for shader in shaders for name in shader.extensions))
        module.memory_model = max(shader.memory_model for shader in shaders)
        self.function = Function(module.type(Op.TypeFunction, [module.void_type()]))
        module.functions.append(self.function)
        module.entry_points.append(EntryPoint(ExecutionModel.GLCompute, self.function, "main", []))
        module.modes.append(Mode(self.function, ExecutionMode.LocalSize, (1, 1, 1)))
        super().__init__(module, self.add_block())
        self.globals = GlobalCopier(module)
        self.is_exact = is_exact
        self._emitted: dict[tuple[object, ...], Instruction] = {}

    def add_block(self) -> Block:
        self.function.blocks.append(Block(self.function))
        return self.function.blocks[-1]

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

    def begin_guard(self, condition: Instruction) -> tuple[Block, Block, dict[tuple[object, ...], Instruction]]:
        before, inside, after = self.anchor.block, self.add_block(), self.add_block()
        self.branch_if(condition, inside, after, merge=after)
        self.anchor = inside
        outer, self._emitted = self._emitted, {}
        return before, after, outer

    def end_guard(
        self, guard: tuple[Block, Block, dict[tuple[object, ...], Instruction]], value: Instruction
    ) -> Instruction:
        before, after, self._emitted = guard
        self.branch(after)
        inside, self.anchor = self.anchor.block, after
        return add_phi(after, value.type, [(value, inside), (self.module.null(value.type), before)])

    def remove_unread_inputs(self) -> None:
        """An application must supply whatever the preamble declares."""
        for value in reversed(self.module.globals):
            if (value.op == Op.Variable or value.op in SPEC_CONSTANTS) and not value.users:
                value.remove()
