"""Which float arithmetic must stay exactly as it is."""

from predraw.analysis.memory import without_arrays
from predraw.spirv import BuiltIn, Capability, Decoration, Instruction, Module, StorageClass

_FLOAT_CONTROLS = frozenset(
    {
        Capability.DenormPreserve,
        Capability.DenormFlushToZero,
        Capability.SignedZeroInfNanPreserve,
        Capability.RoundingModeRTE,
        Capability.RoundingModeRTZ,
        Capability.FloatControls2,
    }
)


def has_float_controls(module: Module) -> bool:
    """Whether the module asks for particular rounding, denormals, or care with zeros, infinities and NaN."""
    return not _FLOAT_CONTROLS.isdisjoint(module.capabilities)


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
