"""Predicts what a target's driver does with loops: which it unrolls, what then folds, and how often a block runs.

A wrong prediction costs speed, never correctness.
"""

import functools
import math
from collections.abc import Callable, Container
from itertools import takewhile

from predraw.analysis.loops import bounds_of, choice_of, count_trips, exit_tests, most_trips
from predraw.analysis.memory import path_of
from predraw.analysis.structure import Construct, Structure
from predraw.semantics import PURE, work
from predraw.spirv import NO_BLOCK, Block, Instruction, LoopControl, Op
from predraw.spirv.ir import CONSTANTS, SPEC_CONSTANTS
from predraw.targets import Target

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
        self._sizes: dict[Construct, float] = {}
        self.will_unroll = functools.cache(self._will_unroll)

    def trips(self, loop: Construct) -> int | None:
        """A loop's trip count, with specialization constants at their defaults. None if it is not known."""
        if loop not in self._trips:
            count = count_trips(self.structure, loop)
            self._trips[loop] = count and count.trips
        return self._trips[loop]

    def frequency(
        self, block: Block, varies_in: Callable[[Construct], bool] = lambda _: True, max_rolled_trips: float = math.inf
    ) -> float:
        """About how often some work in a block is done in one call of its function.

        An unrolled loop does the work once, unless it `varies_in` that loop. With a `max_rolled_trips` of 1, the
        result is the number of copies in the machine code.
        """
        frequency = 1.0
        for loop in self.structure.loops_around(block):
            trips = self.trips(loop)
            weight = self._target.preamble.loop_weight if trips is None else max(trips, 1)
            if trips is None or not self.will_unroll(loop):
                frequency *= min(weight, max_rolled_trips)
            elif varies_in(loop):
                frequency *= weight
        return min(frequency, _MAX_FREQUENCY)

    def _will_unroll(self, loop: Construct, array_length: int = 0) -> bool:
        """`array_length` is that of a local array which the loop's counter indexes, if there is one."""
        control, limits = loop.header.tail.literals[0], self._target.tables
        if control & LoopControl.DontUnroll:
            return False
        trips = self.trips(loop)
        if trips is None and (trips := most_trips(self.structure, loop)) is None:
            # A count that we cannot work out, but the driver can, is probably the array's length.
            if all(self._loops_behind(test.args[0]) is None for test, _ in exit_tests(loop)):
                return False
            trips = array_length or None
        if control & LoopControl.Unroll or trips is None:
            return bool(control & LoopControl.Unroll)
        # Mesa unrolls a loop of any size that walks a whole local array.
        fits = trips == array_length or trips * self._size(loop) <= limits.unroll_size
        return trips <= limits.unroll_trips and fits

    def trips_unrolled_by(self, value: Instruction) -> int:
        """The trips that the driver unrolls only because it sees a value's constant limit, as in `min(n, 24)`."""
        return self._limited_bounds.get(value, 0)

    @functools.cached_property
    def _limited_bounds(self) -> dict[Instruction, int]:
        found: dict[Instruction, int] = {}
        for loop in self.structure.headed_by.values():
            if loop.is_loop and self.trips(loop) is None:
                for bound, trips in bounds_of(self.structure, loop):
                    parts = [bound]
                    while parts[-1].op == Op.Bitcast:
                        parts.append(parts[-1].args[0])
                    if choice := choice_of(self.structure, parts[-1]):
                        parts.append(choice[0])
                    found.update((part, found.get(part, 0) + trips) for part in parts if self.will_unroll(loop))
        return found

    def will_fold(self, index: Instruction, array_length: int) -> bool:
        """Whether an index into a local array is constant once the driver has specialized and unrolled."""
        loops = self._loops_behind(index)
        return loops is not None and all(self.will_unroll(loop, array_length) for loop in loops)

    def stays_in_loop(self, block: Block) -> bool:
        """Whether any loop around a block will still be a loop."""
        return not all(map(self.will_unroll, self.structure.loops_around(block)))

    def _size(self, loop: Construct) -> float:
        """The scalar operations in one trip. Drivers unroll inner loops first, so all their copies count."""
        if loop not in self._sizes:
            size = 0.0
            for block in self.structure.blocks(loop):
                inner = takewhile(lambda other: other is not loop, self.structure.loops_around(block))
                copies = math.prod(self.trips(other) or 1 for other in inner if self.will_unroll(other))
                size += copies * sum(count for value in block for _, count in work(value))
            self._sizes[loop] = size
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
