"""Which arithmetic must stay exactly as it is."""

from collections.abc import Iterable

from predraw.analysis.liveness import Liveness, computed_from, effects
from predraw.analysis.memory import path_of, root_of, without_arrays
from predraw.analysis.structure import Structure
from predraw.spirv import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    Function,
    Instruction,
    Module,
    Op,
    StorageClass,
)
from predraw.spirv.ir import ACCESS_CHAINS, RETURNS

Outputs = dict[Instruction, set[int] | None]
"""Output variables, each with the members of its block that are meant, or None for all of it."""

FLOAT_CONTROLS = {
    Capability.DenormPreserve: ExecutionMode.DenormPreserve,
    Capability.DenormFlushToZero: ExecutionMode.DenormFlushToZero,
    Capability.SignedZeroInfNanPreserve: ExecutionMode.SignedZeroInfNanPreserve,
    Capability.RoundingModeRTE: ExecutionMode.RoundingModeRTE,
    Capability.RoundingModeRTZ: ExecutionMode.RoundingModeRTZ,
}
_WRITABLE = frozenset(
    {
        StorageClass.Function,
        StorageClass.Private,
        StorageClass.Output,
        StorageClass.Uniform,
        StorageClass.StorageBuffer,
        StorageClass.Workgroup,
        StorageClass.TaskPayloadWorkgroupEXT,
    }
)


def has_float_controls(module: Module) -> bool:
    """Whether the module asks for particular rounding, denormals, or care with zeros, infinities and NaN."""
    return not {*FLOAT_CONTROLS, Capability.FloatControls2}.isdisjoint(module.capabilities)


def controlled_widths(module: Module) -> set[int]:
    """The float widths that such a request covers."""
    if Capability.FloatControls2 in module.capabilities:
        return {16, 32, 64}
    return {mode.literals[0] for mode in module.modes if mode.kind in FLOAT_CONTROLS.values()}


def marked_outputs(module: Module, kind: int, *literals: int) -> Outputs:
    """The outputs that have a decoration."""
    found: Outputs = {}
    for variable in module.variables(StorageClass.Output):
        entries = (*variable.decorations, *without_arrays(variable.type.element).decorations)
        if members := {entry.member for entry in entries if entry.kind == kind and entry.literals == literals}:
            found[variable] = None if -1 in members else members
    return found


def invariant_outputs(module: Module, invariant_position: bool) -> Outputs:
    """The outputs that must be invariant, as far as the module alone says."""
    found = marked_outputs(module, Decoration.Invariant)
    positions = marked_outputs(module, Decoration.BuiltIn, BuiltIn.Position) if invariant_position else {}
    for variable, members in positions.items():
        marked = found.get(variable, set())
        found[variable] = None if marked is None or members is None else marked | members
    return found


def feeding_invariants(module: Module, invariant_position: bool) -> set[Instruction]:
    return feeding_outputs(module, invariant_outputs(module, invariant_position))


def feeding_outputs(module: Module, outputs: Outputs) -> set[Instruction]:
    """Every instruction that can affect one of the outputs, as an operand, through a branch or through memory."""
    if not outputs:
        return set()
    if any(function.users for function in module.functions):
        # Calls that could not be inlined hide the flow of values.
        return {instruction for function in module.functions for instruction in function.instructions()}
    # These decide which of the writes count.
    deciders = (*RETURNS, Op.EmitVertex, Op.EmitStreamVertex, Op.EmitMeshTasksEXT)
    return {
        value for function in module.functions for value in feeding_in(function, outputs, function.find_all(*deciders))
    }


def feeding_precise(function: Function, within: Iterable[Instruction] | None = None) -> set[Instruction]:
    """The instructions marked `NoContraction`, and those that compute their operands."""
    values = function.instructions() if within is None else within
    marked = [value for value in values if value.decorations and value.has(Decoration.NoContraction)]
    return computed_from(marked)


def feeding_in(function: Function, outputs: Outputs, also: Iterable[Instruction] = ()) -> set[Instruction]:
    """The writes to the outputs, and all that those and the instructions in `also` need."""
    writers: dict[Instruction, list[tuple[Instruction, Instruction]]] = {}
    for effect in effects(function):
        for pointer in effect.args:
            if pointer.type.storage_class in _WRITABLE:
                writers.setdefault(root_of(pointer), []).append((effect, pointer))
    liveness = Liveness(Structure(function))
    pending = [
        writer
        for variable, members in outputs.items()
        for writer, pointer in writers.get(variable, ())
        if members is None or member_of(pointer) in (None, *members)
    ]
    order = liveness.structure.index
    last = max((order.get(writer.block, 0) for writer in pending), default=0)
    # An earlier return decides whether the last write happens.
    pending += (exit for exit in function.find_all(*RETURNS) if order.get(exit.block, last) < last)
    pending += also
    followed: set[Instruction] = set()
    while pending:
        live = liveness.need(pending).values
        readers = (value for value in live if value.op != Op.Store and value.op not in ACCESS_CHAINS)
        read = {root_of(arg) for value in readers for arg in value.args if arg.type.op == Op.TypePointer} - followed
        followed |= read
        pending = [writer for variable in read for writer, _ in writers.get(variable, ())]
    return liveness.values


def member_of(pointer: Instruction) -> int | None:
    """Which member of its block a pointer is in."""
    type = root_of(pointer).type.element
    for index in path_of(pointer):
        if type.op == Op.TypeStruct:
            return index.integer
        type = type.element
    return None
