"""Loops in which a workgroup copies a table to shared memory, as ggml's kernels do before they start.

[[unroll]] for (uint i = 0; i < 512; i += gl_WorkGroupSize.x) grid[i + lane] = grid_const[i + lane];
"""

from predraw.analysis.memory import is_volatile_variable, path_of, root_of
from predraw.passes.tables.finding import Lookup
from predraw.semantics import PURE
from predraw.spirv import Instruction, Op, StorageClass

_MAX_DEPTH = 4
_MAX_DISTANCE = 32


def is_staging(lookup: Lookup) -> bool:
    """Whether a store to shared memory follows a lookup, and is out of range wherever the lookup is.

    Its index is the lookup's, or a multiple of that plus a constant.
    """
    instruction = lookup.anchor
    for _ in range(_MAX_DISTANCE if len(lookup.indices) == 1 else 0):
        if (instruction := instruction.next) is lookup.anchor.block:
            break
        if instruction.op == Op.Store and instruction.args[0].type.storage_class == StorageClass.Workgroup:
            return _bounds(instruction.args[0], lookup.indices[0], lookup.axes[0].length)
    return False


def _bounds(pointer: Instruction, index: Instruction, length: int) -> bool:
    """Whether a pointer is only in range if `index` is below `length`."""
    type = root_of(pointer).type.element
    for step in path_of(pointer):
        if type.length is not None and (count := _count_allowed(step, type.length, index)) and count <= length:
            return True
        type = type.child(step.integer or 0)
    return False


def _count_allowed(value: Instruction, limit: int, index: Instruction) -> int | None:
    """How many values of `index`, from 0 up, keep `value` below `limit`.

    None if it is no rescaling of `index`, or if a negative index keeps it in range too, as in a tile's border.
    """
    below_zero = 0
    for _ in range(_MAX_DEPTH):
        if _is_same(value, index, _MAX_DEPTH):
            return None if below_zero else limit
        varying = [arg for arg in value.args if arg.integer is None]
        if len(varying) != 1:
            break
        operand = next((arg.integer for arg in value.args if arg.integer is not None), 0)
        if value.op == Op.IAdd and operand < limit:
            limit, below_zero = limit - operand, below_zero + operand
        elif value.op == Op.IMul and operand:
            limit, below_zero = -(-limit // operand), below_zero // operand
        elif value.op == Op.ShiftLeftLogical and varying[0] is value.args[0]:
            limit, below_zero = -(-limit >> operand), below_zero >> operand
        elif value.op != Op.Bitcast:
            break
        value = varying[0]
    return None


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
