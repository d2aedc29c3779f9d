"""Proves that an index is in range, so that a read from the buffer needs no clamp."""

import functools
import math
from collections.abc import Callable

from predraw.analysis.dominance import Dominance
from predraw.analysis.memory import path_of, root_of
from predraw.spirv import Block, BuiltIn, Decoration, Instruction, Module, Op
from predraw.spirv.interface import workgroup_sizes

_MAX_DEPTH = 6
_MAX_DOMINATORS = 32


class Ranges:
    def __init__(self, module: Module) -> None:
        self._workgroup_sizes = _workgroup_sizes(module)
        self._dominance = functools.cache(Dominance)

    def is_below(self, index: Instruction, length: int, block: Block) -> bool:
        """Whether `index`, read as unsigned, is always less than `length` in `block`."""
        return self._highest(index, self._guards(block), _MAX_DEPTH) < length

    def _highest(self, value: Instruction, guards: dict[Instruction, int], depth: int) -> int:
        if (known := value.integer) is not None:
            return known
        bound = guards.get(value, (1 << value.type.width) - 1)
        # A relaxed result may be computed in 16 bits and then sign-extended.
        if not depth or value.has(Decoration.RelaxedPrecision):
            return bound
        if value.op == Op.Load or value.op == Op.CompositeExtract:
            return min(bound, count - 1) if (count := self._invocations(value)) else bound
        if any(arg.type.op != Op.TypeInt for arg in value.args[-2:]):
            return bound
        full = (1 << value.type.width) - 1
        return min(bound, _by_operation(value, lambda arg: self._highest(arg, guards, depth - 1), full))

    def _guards(self, block: Block) -> dict[Instruction, int]:
        """The highest that values can be after the tests of `value < constant` on every way to a block."""
        dominance = self._dominance(block.function)
        guards: dict[Instruction, int] = {}
        for _ in range(_MAX_DOMINATORS if dominance.is_reachable(block) else 0):
            parent = dominance.parent[block]
            branch = parent.terminator
            if branch.op == Op.BranchConditional and block.predecessors == [parent] and branch.args[2] is not block:
                test = branch.args[0]
                if (highest := _highest_passing(test, block, dominance)) is not None:
                    guards[test.args[0]] = min(highest, guards.get(test.args[0], highest))
            block = parent
        return guards

    def _invocations(self, value: Instruction) -> int:
        """How many values a local invocation's index or coordinate can take. 0 for anything else, or if unknown."""
        load = value.args[0] if value.op == Op.CompositeExtract else value
        if load.op != Op.Load:
            return 0
        built_in = root_of(load.args[0]).decoration(Decoration.BuiltIn)
        if built_in not in ((BuiltIn.LocalInvocationIndex,), (BuiltIn.LocalInvocationId,)):
            return 0
        path = value.literals if value is not load else [index.integer for index in path_of(load.args[0])]
        axis = path[0] if path else None
        counts = (math.prod(size) if axis is None or axis > 2 else size[axis] for size in self._workgroup_sizes)
        return max(counts, default=0)


def _workgroup_sizes(module: Module) -> list[tuple[int, ...]]:
    """The size of each entry point's workgroup. Empty if specialization decides any."""
    declared = filter(None, workgroup_sizes(module).values())
    sizes = [tuple(size if isinstance(size, int) else size.integer or 0 for size in axes) for axes in declared]
    return sizes if all(map(all, sizes)) else []


def _highest_passing(test: Instruction, passed: Block, dominance: Dominance) -> int | None:
    """The highest unsigned value that passes a less-than test. None for any other test."""
    if test.op not in (Op.ULessThan, Op.SLessThan):
        return None
    value, limit = test.args[0], test.args[1].integer
    if not limit or value.type.op != Op.TypeInt or value.has(Decoration.RelaxedPrecision):
        return None
    if value.op == Op.Phi and len(value.args) == 4:
        first, update = sorted(value.args[::2], key=lambda incoming: incoming.integer is None)
        start = first.integer
        step = update.args[1].integer if update.op == Op.IAdd and update.args[0] is value else None
        # A counter that only steps after passing the test never overflows, and so is never negative.
        is_counter = dominance.dominates(passed, update.block) and limit + (step or 0) < 1 << value.type.width - 1
        if is_counter and step and start is not None and start < limit:
            return limit - 1 - (limit - 1 - start) % step
    return limit - 1 if test.op == Op.ULessThan else None


def _by_operation(value: Instruction, highest: Callable[[Instruction], int], bound: int) -> int:
    op, args = value.op, value.args
    if op == Op.Bitcast or op == Op.UConvert:
        return highest(args[0])
    if op in (Op.BitwiseAnd, Op.GlslUMin):
        return min(highest(arg) for arg in args)
    if op == Op.Select:
        return max(highest(arg) for arg in args[1:])
    if op == Op.IAdd:
        return highest(args[0]) + highest(args[1])
    if op == Op.IMul:
        return highest(args[0]) * highest(args[1])
    if op == Op.BitwiseOr or op == Op.BitwiseXor:
        return (1 << max(highest(arg) for arg in args).bit_length()) - 1
    last = args[-1].integer if args else None
    if last is None:
        return bound
    if op == Op.UMod and last:
        return last - 1
    if op == Op.UDiv and last:
        return highest(args[0]) // last
    if op in (Op.GlslUClamp, Op.GlslSClamp) and (low := args[1].integer) is not None and low <= last <= bound >> 1:
        return last
    if last < value.type.width:
        if op == Op.ShiftRightLogical:
            return highest(args[0]) >> last
        if op == Op.ShiftLeftLogical:
            return highest(args[0]) << last
        if op == Op.BitFieldUExtract:
            return (1 << last) - 1
    return bound
