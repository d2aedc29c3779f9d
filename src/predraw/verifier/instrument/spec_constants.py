"""Makes specialization constants into values read at run time, so that trying others needs no new pipeline."""

import functools
from collections.abc import Sequence

from predraw.spirv import DEBUG_BASE, NO_BLOCK, Builder, Decoration, Instruction, Module, Op, op_name
from predraw.spirv.interface import Place
from predraw.spirv.ir import SPEC_CONSTANTS
from predraw.spirv.reflection import specialization_constants
from predraw.verifier.instrument.editing import Controls, Copy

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
        constant.id
        for constant in specialization_constants(module)
        if constant.constant in structural or constant.type.width not in (1, 32)
    }


def load_at_run_time(copy: Copy, place: Place, ids: Sequence[int]) -> None:
    """Read those constants from the words of a buffer, in that order, except those that compiling needs."""
    module, controls = copy.module, Controls(copy, place)
    copy.loaded_constants = frozenset(ids) - structural_ids(module)
    words = {number: index for index, number in enumerate(ids) if number in copy.loaded_constants}
    sources = {found.constant: words[found.id] for found in specialization_constants(module) if found.id in words}
    dependent = set(sources)
    for value in module.globals:
        if value.op in SPEC_CONSTANTS and not dependent.isdisjoint(value.args):
            dependent.add(value)

    @functools.cache
    def recompute(code: Builder, constant: Instruction) -> Instruction:
        """What stands for a constant in the function at whose start `code` emits."""
        if constant not in dependent:
            return constant
        if constant in sources:
            return controls.read(code.anchor.block.function, sources[constant], constant.type)
        op, *literals = constant.literals if constant.op == Op.SpecConstantOp else (Op.CompositeConstruct,)
        args = [recompute(code, arg) for arg in constant.args]
        return code.emit(op, constant.type, *args, literals=tuple(literals))

    for function in copy.functions:
        users = [user for user in function.instructions() if not dependent.isdisjoint(user.args)]
        code = Builder(module, function.blocks[0].head)
        for user in users:
            if user.op < DEBUG_BASE:
                user.set_args([recompute(code, arg) for arg in user.args])


def _needs_constant(user: Instruction) -> bool:
    if user.block is NO_BLOCK:
        return user.op not in SPEC_CONSTANTS or user.op == Op.SpecConstantCompositeReplicateEXT
    return op_name(user.op).startswith(_NEED_CONSTANTS)
