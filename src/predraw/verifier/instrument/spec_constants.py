"""Makes specialization constants into values read at run time, so that trying others needs no new pipeline."""

from collections.abc import Mapping, Sequence

from predraw.spirv import DEBUG_BASE, NO_BLOCK, Builder, Decoration, Function, Instruction, Module, Op, op_name
from predraw.spirv.ir import SPEC_CONSTANTS
from predraw.spirv.reflection import specialization_constants
from predraw.verifier.instrument.editing import Controls, Copy
from predraw.verifier.run.job import Place

_NEED_CONSTANTS = ("OpImage", "OpGroup", "OpVariable", "OpControlBarrier", "OpMemoryBarrier", "OpCooperative")


def structural_ids(module: Module) -> set[int]:
    """The ids that must be known when compiling, as they size an array or the workgroup."""
    in_modes = {value for mode in module.modes for value in mode.ids}
    structural: set[Instruction] = set()
    for value in reversed(module.globals):
        if value.op in SPEC_CONSTANTS and (
            value in in_modes
            or value.has(Decoration.BuiltIn)
            or any(user in structural or _needs_constant(user) for user in value.users)
        ):
            structural.add(value)
    return {
        each.id
        for each in specialization_constants(module)
        if each.constant in structural or each.type.width not in (1, 32)
    }


def liberate(copy: Copy, place: Place, ids: Sequence[int]) -> None:
    """Read those constants from the words of a buffer, in that order, except any that this module needs early."""
    module, controls = copy.module, Controls(copy, place)
    copy.liberated = frozenset(ids) - structural_ids(module)
    words = {number: index for index, number in enumerate(ids) if number in copy.liberated}
    sources = {each.constant: words[each.id] for each in specialization_constants(module) if each.id in words}
    dependent = set(sources)
    for value in module.globals:
        if value.op in SPEC_CONSTANTS and not dependent.isdisjoint(value.args):
            dependent.add(value)
    for function in copy.functions:
        users = [user for user in function.instructions() if not dependent.isdisjoint(user.args)]
        local = _Recomputed(Builder(module, function.blocks[0].head), function, controls, sources, dependent)
        for user in users:
            if user.op < DEBUG_BASE:
                user.set_args([local.value(arg) for arg in user.args])


class _Recomputed:
    """The dependent constants, computed once at the start of a function."""

    def __init__(
        self,
        code: Builder,
        function: Function,
        controls: Controls,
        sources: Mapping[Instruction, int],
        dependent: set[Instruction],
    ) -> None:
        self._code, self._function, self._controls = code, function, controls
        self._sources, self._dependent = sources, dependent
        self._values: dict[Instruction, Instruction] = {}

    def value(self, constant: Instruction) -> Instruction:
        if constant not in self._dependent:
            return constant
        if constant in self._sources:
            return self._controls.read(self._function, self._sources[constant], constant.type)
        if constant not in self._values:
            op, *literals = constant.literals if constant.op == Op.SpecConstantOp else (Op.CompositeConstruct,)
            args = [self.value(arg) for arg in constant.args]
            self._values[constant] = self._code.emit(op, constant.type, *args, literals=tuple(literals))
        return self._values[constant]


def _needs_constant(user: Instruction) -> bool:
    if user.block is NO_BLOCK:
        return user.op not in SPEC_CONSTANTS or user.op == Op.SpecConstantCompositeReplicateEXT
    return op_name(user.op).startswith(_NEED_CONSTANTS)
