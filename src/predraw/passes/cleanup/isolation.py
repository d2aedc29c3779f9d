"""Respells a stage, with no change in its results, so that its other work does not show in its position."""

from collections.abc import Container, Iterable

from predraw.analysis.memory import accesses_of, path_of, root_of
from predraw.analysis.positions import OutputRoles, position_expression
from predraw.analysis.precision import feeding_outputs
from predraw.passes.cleanup.normalize import clean_up
from predraw.passes.cleanup.ssa import is_promotable_type, promote_variables
from predraw.passes.context import Context
from predraw.semantics import PURE
from predraw.spirv import NO_BLOCK, Builder, Decoration, ExecutionModel, Function, Instruction, Module, Op, StorageClass
from predraw.spirv.builder import add_local
from predraw.support.graphs import reachable

_WITH_OWN_OUTPUTS = (ExecutionModel.Vertex, ExecutionModel.TessellationEvaluation, ExecutionModel.Geometry)
"""No other invocation can write their outputs."""
_TRANSFERS = (Op.Load, Op.Store)


def isolate_position(stage: Context, roles: OutputRoles) -> None:
    module = stage.module
    expression = position_expression(module, roles.positions)
    if expression <= feeding_outputs(module, roles.invariant):
        return
    for entry in module.entry_points:
        if entry.model in _WITH_OWN_OUTPUTS and not entry.function.users:
            loads = (value for value in entry.function.find_all(Op.Load) if value in expression)
            roots = dict.fromkeys(root_of(load.args[0]) for load in loads)
            shared = [root for root in roots if _is_shared(root, expression)]
            if [root for root in shared if _read_from_locals(module, entry.function, root, expression)]:
                promote_variables(module, entry.function)
                clean_up(stage, after="isolate")
    if roles.invariant:
        _copy_shared_arithmetic(module, roles)
        stage.checkpoint("isolate")


def _is_shared(variable: Instruction, expression: set[Instruction]) -> bool:
    """Whether other work may be why the position has a value in memory: in an output, or an array that it indexes."""
    if variable.type.storage_class != StorageClass.Function:
        return variable.type.storage_class == StorageClass.Output
    accesses = accesses_of(variable) or ()
    own = (access.args[0] for access in accesses if access.op in _TRANSFERS and access in expression)
    return all(index.integer is not None for pointer in own for index in path_of(pointer))


def _read_from_locals(module: Module, function: Function, variable: Instruction, expression: set[Instruction]) -> bool:
    """Give the position a copy of a variable, as of the output in `world = M * p; gl_Position = VP * world`."""
    accesses, type = accesses_of(variable), variable.type.element
    if accesses is None or (variable.args and type.is_block) or not is_promotable_type(module, type):
        return False
    # A block may not be a local variable, so each of its members gets one.
    depth = int(type.is_block)
    moves = [access for access in accesses if access.op in _TRANSFERS]
    if any(move.block.function.users or len(path_of(move.args[0])) < depth for move in moves):
        return False
    copies: dict[int | None, Instruction] = {}
    for move in moves:
        is_wanted = move.op == Op.Store or move in expression or variable.type.storage_class == StorageClass.Output
        if move.block.function is function and is_wanted:
            path, builder = path_of(move.args[0]), Builder(module, move)
            member = path[0].integer if depth else None
            if member not in copies:
                copies[member] = add_local(module, function, type if member is None else type.child(member))
                copies[member].set_args(variable.args.copy())
                if variable.has(Decoration.RelaxedPrecision):
                    copies[member].decorate(Decoration.RelaxedPrecision)
            pointer = builder.access(copies[member], *path[depth:])
            if move.op == Op.Load:
                move.set_arg(0, pointer)
            else:
                builder.store(pointer, move.args[1])
    return True


def _copy_shared_arithmetic(module: Module, roles: OutputRoles) -> None:
    """Give the position its own copy of the arithmetic that it shares with an invariant output, which must not move."""
    frozen, expression = feeding_outputs(module, roles.invariant), position_expression(module, roles.positions)
    own = expression - frozen
    shared = frozen & expression

    def copyable(values: Iterable[Instruction]) -> list[Instruction]:
        return [value for value in values if value in shared and _is_arithmetic(value)]

    wanted = reachable(copyable(arg for value in own for arg in value.args), lambda value: copyable(value.args))
    copy_for(module, own, wanted)


def copy_for(module: Module, users: Container[Instruction], wanted: Container[Instruction]) -> None:
    """Give some users their own copy of the arithmetic among the `wanted`."""
    values = [value for function in module.functions for value in function.instructions()]
    copies = {value: value.copy(value.args.copy()) for value in values if value in wanted and _is_arithmetic(value)}
    for value, copy in copies.items():
        copy.move_before(value)
    for user in (*copies.values(), *(value for value in values if value in users and value not in copies)):
        user.set_args([copies.get(arg, arg) for arg in user.args])


def _is_arithmetic(value: Instruction) -> bool:
    is_data = bool(value.type.width) or value.type.op in (Op.TypeStruct, Op.TypeArray)
    return value.block is not NO_BLOCK and is_data and (value.op in PURE or value.op == Op.Phi)
