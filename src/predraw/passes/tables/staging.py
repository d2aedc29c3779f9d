"""Loops in which a workgroup copies a table to shared memory, as ggml's kernels do before they start.

[[unroll]] for (uint i = 0; i < 512; i += gl_WorkGroupSize.x) grid[i + lane] = grid_const[i + lane];
"""

from predraw.analysis.memory import is_volatile_variable, path_of, root_of
from predraw.passes.tables.finding import Lookup
from predraw.semantics import PURE
from predraw.spirv import Instruction, Op, StorageClass

_RESCALINGS = frozenset({Op.IAdd, Op.IMul, Op.ShiftLeftLogical, Op.Bitcast})
_MAX_DEPTH = 4
_MAX_DISTANCE = 32


def is_staging(lookup: Lookup) -> bool:
    """Whether a store to shared memory follows a lookup, at its index or at a multiple of it plus a constant."""
    instruction = lookup.anchor
    for _ in range(_MAX_DISTANCE if len(lookup.indices) == 1 else 0):
        if (instruction := instruction.next) is lookup.anchor.block:
            break
        if instruction.op == Op.Store and instruction.args[0].type.storage_class == StorageClass.Workgroup:
            return any(_is_rescaled(index, lookup.indices[0]) for index in path_of(instruction.args[0]))
    return False


def _is_rescaled(value: Instruction, index: Instruction) -> bool:
    for _ in range(_MAX_DEPTH):
        if _is_same(value, index, _MAX_DEPTH):
            return True
        varying = [arg for arg in value.args if arg.integer is None]
        if value.op not in _RESCALINGS or len(varying) != 1:
            break
        value = varying[0]
    return False


def _is_same(first: Instruction, second: Instruction, depth: int) -> bool:
    """Normalizing does not merge loads of inputs, so equal indices can still be two instructions."""
    if first is second:
        return True
    if not depth or (first.op, first.literals, len(first.args)) != (second.op, second.literals, len(second.args)):
        return False
    is_input = first.op == Op.Load and first.args[0].type.storage_class == StorageClass.Input
    if first.op not in PURE and not (is_input and not is_volatile_variable(root_of(first.args[0]))):
        return False
    return all(_is_same(*pair, depth - 1) for pair in zip(first.args, second.args, strict=True))
