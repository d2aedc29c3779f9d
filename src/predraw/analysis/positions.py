"""What a position is computed from, in its own stage and in those before it."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from predraw.analysis.memory import is_constant_buffer, root_of, without_arrays
from predraw.analysis.precision import (
    Outputs,
    feeding_in,
    feeding_invariants,
    feeding_outputs,
    invariant_outputs,
    marked_outputs,
    member_of,
)
from predraw.spirv import BuiltIn, Decoration, ExecutionModel, Instruction, Module, Op, StorageClass
from predraw.spirv.ir import ACCESS_CHAINS
from predraw.spirv.module import EntryPoint

_STAGE_ORDER = {
    ExecutionModel.Vertex: 0, ExecutionModel.TessellationControl: 1, ExecutionModel.TessellationEvaluation: 2,
    ExecutionModel.Geometry: 3, ExecutionModel.TaskEXT: 0, ExecutionModel.TaskNV: 0, ExecutionModel.MeshEXT: 3,
    ExecutionModel.MeshNV: 3, ExecutionModel.Fragment: 4,
}  # fmt: skip
_LAST_GEOMETRY, _FRAGMENT = 3, 4
_ALWAYS_FOLLOWED = (ExecutionModel.TessellationControl, ExecutionModel.TaskEXT, ExecutionModel.TaskNV)
_PAYLOAD = StorageClass.TaskPayloadWorkgroupEXT
# Fixed-function stages make these inputs from other outputs.
_MADE_FROM = {
    BuiltIn.TessCoord: (BuiltIn.TessLevelOuter, BuiltIn.TessLevelInner),
    BuiltIn.FragCoord: (BuiltIn.Position,),
}
_Place = tuple[int, int]
"""What pairs an output with the next stage's input: `Location` or `BuiltIn`, and its number."""
_PAYLOAD_PLACE = (-1, 0)


class OutputRoles(NamedTuple):
    """A module's outputs that need care, given the stages that follow it."""

    invariant: Outputs
    positions: Outputs
    """The position, and what a later stage makes its position from."""


def position_outputs(module: Module) -> Outputs:
    """The positions that the module writes."""
    declared = marked_outputs(module, Decoration.BuiltIn, BuiltIn.Position)
    return {
        variable: members
        for variable, members in declared.items()
        if any(
            members is None or user.op not in ACCESS_CHAINS or member_of(user) in (None, *members)
            for user in variable.users
        )
    }


def may_place_vertices(module: Module) -> bool:
    """Whether the module has a stage that comes before rasterization."""
    return any(is_before_rasterization(entry.model) for entry in module.entry_points)


def is_before_rasterization(model: int) -> bool:
    return _STAGE_ORDER.get(model, _FRAGMENT) < _FRAGMENT


def pipeline_order(module: Module) -> int:
    """Sorts modules by their first stage."""
    return min((_STAGE_ORDER.get(entry.model, _FRAGMENT) for entry in module.entry_points), default=_FRAGMENT)


def feeding_positions(module: Module, invariant_position: bool) -> set[Instruction]:
    """Every instruction that can affect a position or an invariant output, whichever stages follow."""
    (roles,) = output_roles([module], invariant_position)
    feeding = feeding_invariants(module, invariant_position) | feeding_outputs(module, roles.invariant)
    return feeding | position_expression(module, roles.positions)


def position_expression(module: Module, outputs: Outputs) -> set[Instruction]:
    """What computes these outputs, and no more, so that it is the same in shaders that differ elsewhere.

    If a function that was not inlined may have a part in it, that includes all such functions and their calls.
    """
    if not outputs:
        return set()
    called = [value for function in module.functions if function.users for value in function.instructions()]
    shared = {root_of(arg) for value in called for arg in value.args if arg.type.op == Op.TypePointer}
    entries = [function for function in module.functions if not function.users]
    found = {value for function in entries for value in feeding_in(function, outputs)}
    if any(value.op == Op.FunctionCall or _is_written(value, shared) for value in (*found, *outputs)):
        reached = dict.fromkeys(shared) | outputs
        found.update(called, *(feeding_in(entry, reached, entry.find_all(Op.FunctionCall)) for entry in entries))
    return found


def _is_written(value: Instruction, shared: Collection[Instruction]) -> bool:
    read_only = (StorageClass.Input, StorageClass.UniformConstant)
    return value in shared and value.type.storage_class not in read_only and not is_constant_buffer(value)


def output_roles(modules: Sequence[Module], invariant_position: bool) -> list[OutputRoles]:
    """For each module of a pipeline, or for one whose neighbours are unknown. Later stages should be normalized."""
    roles = [OutputRoles(invariant_outputs(module, invariant_position), position_outputs(module)) for module in modules]
    stages: dict[int, list[tuple[Module, EntryPoint, OutputRoles]]] = {}
    for module, own in zip(modules, roles, strict=True):
        for entry in module.entry_points:
            if entry.model in _STAGE_ORDER:
                stages.setdefault(_STAGE_ORDER[entry.model], []).append((module, entry, own))
    invariant: set[_Place] = set()
    positional: set[_Place] = set()
    for order in sorted(stages, reverse=True):
        is_last_known = order < _LAST_GEOMETRY and not any(order < other < _FRAGMENT for other in stages)
        for _, entry, own in stages[order]:
            outputs = [
                value for value in entry.interface if value.type.storage_class in (StorageClass.Output, _PAYLOAD)
            ]
            # A stage that we do not see may make an invariant position from any of them.
            is_followed = entry.model in _ALWAYS_FOLLOWED or own.positions.keys().isdisjoint(outputs)
            if is_last_known and (is_followed or (invariant_position and len(modules) == 1)):
                own.invariant.update(dict.fromkeys(outputs))
            _add_matching(own.invariant, outputs, invariant)
            _add_matching(own.positions, outputs, positional)
        if order > min(stages):
            present = {module: own for module, _, own in stages[order]}.items()
            invariant = {
                place
                for module, own in present
                for place in _places_read(feeding_outputs(module, own.invariant)) | _invariant_inputs(module)
            }
            positional = {
                place
                for module, own in present
                if order < _FRAGMENT
                for place in _places_read(position_expression(module, own.positions))
            }
    return roles


def _add_matching(found: Outputs, outputs: Iterable[Instruction], wanted: set[_Place]) -> None:
    for variable in outputs:
        for member, place in _places(variable):
            if place in wanted:
                members = found.get(variable, set())
                found[variable] = None if member is None or members is None else members | {member}


def _places(variable: Instruction) -> list[tuple[int | None, _Place]]:
    """Each with the member that it belongs to. Only built-in members are told apart."""
    if variable.type.storage_class == _PAYLOAD:
        return [(None, _PAYLOAD_PLACE)]
    entries = (*variable.decorations, *without_arrays(variable.type.element).decorations)
    return [
        (
            entry.member if entry.kind == Decoration.BuiltIn and entry.member >= 0 else None,
            (entry.kind, entry.literals[0]),
        )
        for entry in entries
        if entry.kind in (Decoration.Location, Decoration.BuiltIn)
    ] or [(None, _PAYLOAD_PLACE)]


def _places_read(values: Iterable[Instruction]) -> set[_Place]:
    readers = (value for value in values if value.op not in ACCESS_CHAINS)
    pointers = {
        arg for value in readers for arg in value.args if arg.type.storage_class in (StorageClass.Input, _PAYLOAD)
    }
    places = {
        place
        for pointer in pointers
        for member, place in _places(root_of(pointer))
        if member is None or member_of(pointer) in (None, member)
    }
    built_in = (number for kind, number in places if kind == Decoration.BuiltIn)
    return places | {(Decoration.BuiltIn, source) for number in built_in for source in _MADE_FROM.get(number, ())}


def _invariant_inputs(module: Module) -> set[_Place]:
    inputs = (variable for variable in module.variables(StorageClass.Input) if variable.has(Decoration.Invariant))
    return {place for variable in inputs for _, place in _places(variable)}
