"""Predicts what a target's driver does with loops: which it unrolls, what then folds, and how often a block runs.

A wrong prediction costs speed, never correctness.
"""

import math
from collections.abc import Container

from predraw.analysis.loops import count_trips, exit_tests
from predraw.analysis.memory import path_of
from predraw.analysis.structure import Construct, Structure
from predraw.semantics import PURE, TEXTURE_READS, work
from predraw.spirv import NO_BLOCK, Block, Instruction, LoopControl, Op
from predraw.spirv.ir import CONSTANTS, SPEC_CONSTANTS
from predraw.targets import Target

_UNKNOWN_TRIPS = 4
_MAX_FREQUENCY = 256
_MAX_VISITS = 256
_KNOWN = CONSTANTS | SPEC_CONSTANTS | {Op.Undef}


class Unrolling:
    """The predictions for one function."""

    def __init__(self, structure: Structure, target: Target, table_loads: Container[Instruction] = ()) -> None:
        """`table_loads` are the loads that give a constant once their indices are constant."""
        self.structure = structure
        self._target = target
        self._table_loads = table_loads
        self._trips: dict[Construct, int | None] = {}
        self._sizes: dict[Construct, int] = {}

    def trips(self, loop: Construct) -> int | None:
        """A loop's trip count, with specialization constants at their defaults. None if it is not known."""
        if loop not in self._trips:
            count = count_trips(self.structure, loop)
            self._trips[loop] = count and count.trips
        return self._trips[loop]

    def frequency(self, block: Block) -> float:
        """About how often a block runs in one call of its function."""
        counts = map(self.trips, self.structure.loops_around(block))
        return min(math.prod(_UNKNOWN_TRIPS if trips is None else max(trips, 1) for trips in counts), _MAX_FREQUENCY)

    def will_unroll(self, loop: Construct, array_length: int = 0) -> bool:
        """`array_length` is that of a local array which the loop's counter indexes, if there is one."""
        control, limits = loop.header.tail.literals[0], self._target.tables
        if control & LoopControl.DontUnroll:
            return False
        if (trips := self.trips(loop)) is None:
            # A count that we cannot work out, but the driver can, is probably the array's length.
            if all(self._loops_behind(test.args[0]) is None for test, _ in exit_tests(loop)):
                return False
            trips = array_length
        if control & LoopControl.Unroll:
            return True
        # Mesa unrolls a loop of any size that walks a whole local array.
        fits = trips == array_length or trips * self._size(loop) <= limits.unroll_size
        return trips <= limits.unroll_trips and fits

    def will_fold(self, index: Instruction, array_length: int) -> bool:
        """Whether an index into a local array is constant once the driver has specialized and unrolled."""
        loops = self._loops_behind(index)
        return loops is not None and all(self.will_unroll(loop, array_length) for loop in loops)

    def stays_in_loop(self, block: Block) -> bool:
        """Whether any loop around a block will still be a loop."""
        return not all(map(self.will_unroll, self.structure.loops_around(block)))

    def _size(self, loop: Construct) -> int:
        """The arithmetic and texture operations in one trip, counting a vector's as one."""
        if loop not in self._sizes:
            body = (value for block in self.structure.blocks(loop) for value in block)
            self._sizes[loop] = sum(value.op in TEXTURE_READS or bool(work(value)) for value in body)
        return self._sizes[loop]

    def _loops_behind(self, result: Instruction) -> set[Construct] | None:
        """The loops whose counters a value is computed from. None if anything else that varies goes in."""
        loops: set[Construct] = set()
        seen: set[Instruction] = set()
        pending = [result]
        while pending:
            value = pending.pop()
            if value in seen or value.op in _KNOWN:
                continue
            seen.add(value)
            if len(seen) > _MAX_VISITS or value.block is NO_BLOCK:
                return None
            if value.op == Op.Phi:
                pending += value.args[::2]
                if value.block.continue_target is not None and value.block in self.structure.headed_by:
                    loops.add(self.structure.headed_by[value.block])
                elif (choice := self.structure.merged_at.get(value.block)) is not None and not choice.is_loop:
                    pending.append(choice.header.terminator.args[0])
                else:
                    return None
            elif value in self._table_loads:
                pending += path_of(value.args[0])
            elif value.op in PURE:
                pending += value.args
            else:
                return None
        return loops
