"""Which arithmetic must stay exactly as it is."""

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

_FLOAT_CONTROLS = {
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
    return not {*_FLOAT_CONTROLS, Capability.FloatControls2}.isdisjoint(module.capabilities)


def controlled_widths(module: Module) -> set[int]:
    """The float widths that such a request covers."""
    if Capability.FloatControls2 in module.capabilities:
        return {16, 32, 64}
    return {mode.literals[0] for mode in module.modes if mode.kind in _FLOAT_CONTROLS.values()}


def invariant_outputs(module: Module, invariant_position: bool) -> dict[Instruction, set[int] | None]:
    """The output variables that must be invariant, each with the members meant, or None for all of it."""
    found: dict[Instruction, set[int] | None] = {}
    for variable in module.variables(StorageClass.Output):
        entries = (*variable.decorations, *without_arrays(variable.type.element).decorations)
        members = {
            entry.member
            for entry in entries
            if entry.kind == Decoration.Invariant
            or (invariant_position and entry.kind == Decoration.BuiltIn and entry.literals[0] == BuiltIn.Position)
        }
        if members:
            found[variable] = None if -1 in members else members
    return found


def feeding_invariants(module: Module, invariant_position: bool) -> set[Instruction]:
    """Every instruction that can affect an invariant output, as an operand, through a branch or through memory."""
    outputs = invariant_outputs(module, invariant_position)
    if not outputs:
        return set()
    if any(function.users for function in module.functions):
        # Calls that could not be inlined hide the flow of values.
        return {instruction for function in module.functions for instruction in function.instructions()}
    return {value for function in module.functions for value in _feeding(function, outputs)}


def feeding_precise(function: Function) -> set[Instruction]:
    """The instructions marked `NoContraction`, and those that compute their operands."""
    marked = [value for value in function.instructions() if value.decorations and value.has(Decoration.NoContraction)]
    return computed_from(marked)


def _feeding(function: Function, outputs: dict[Instruction, set[int] | None]) -> set[Instruction]:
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
        if members is None or _member(pointer) in (None, *members)
    ]
    # These decide which of the writes count.
    pending += function.find_all(*RETURNS, Op.EmitVertex, Op.EmitStreamVertex)
    followed: set[Instruction] = set()
    while pending:
        live = liveness.need(pending).values
        readers = (value for value in live if value.op != Op.Store and value.op not in ACCESS_CHAINS)
        read = {root_of(arg) for value in readers for arg in value.args if arg.type.op == Op.TypePointer} - followed
        followed |= read
        pending = [writer for variable in read for writer, _ in writers.get(variable, ())]
    return liveness.values


def _member(pointer: Instruction) -> int | None:
    """Which member of its block a pointer is in."""
    type = root_of(pointer).type.element
    for index in path_of(pointer):
        if type.op == Op.TypeStruct:
            return index.integer
        type = type.element
    return None
