"""Guesses what the driver will do with loops: which indices it will find constant, and how often code runs.

A wrong guess costs speed, never correctness.
"""

from predraw.analysis.loops import count_trips
from predraw.analysis.memory import path_of
from predraw.analysis.structure import Construct, Structure
from predraw.semantics import PURE, TEXTURE_READS, work
from predraw.spirv import NO_BLOCK, Block, Function, Instruction, LoopControl, Op
from predraw.spirv.ir import CONSTANTS, SPEC_CONSTANTS
from predraw.targets.tables import TableCosts

_UNKNOWN_TRIPS = 4
_MAX_RUNS = 256
_MAX_VISITS = 256
_KNOWN = CONSTANTS | SPEC_CONSTANTS | {Op.Undef}


class Unrolling:
    def __init__(self, costs: TableCosts, table_loads: set[Instruction]) -> None:
        self.costs = costs
        self._table_loads = table_loads
        self._structures: dict[Function, Structure] = {}
        self._trips: dict[Construct, int | None] = {}
        self._sizes: dict[Construct, float] = {}

    def structure(self, function: Function) -> Structure:
        if function not in self._structures:
            self._structures[function] = Structure(function)
        return self._structures[function]

    def runs(self, block: Block) -> int:
        """About how often a block runs in one invocation."""
        runs = 1
        loop = self._around(block) if block is not NO_BLOCK else None
        while loop is not None and runs < _MAX_RUNS:
            trips = self._count(loop)
            runs *= _UNKNOWN_TRIPS if trips is None else max(trips, 1)
            loop = loop.parent and loop.parent.loop
        return min(runs, _MAX_RUNS)

    def will_fold(self, index: Instruction, length: int) -> bool:
        """Whether an index into `length` elements is constant once the module is specialized and unrolled."""
        loops = self._loops_behind([index])
        return loops is not None and all(self._will_unroll(loop, length) for loop in loops)

    def stays_in_loop(self, block: Block) -> bool:
        """Whether any loop around a block will still be a loop."""
        loop = self._around(block)
        while loop is not None and self._will_unroll(loop, 0):
            loop = loop.parent and loop.parent.loop
        return loop is not None

    def leave_to_driver(self, block: Block) -> None:
        """Take back the request to unroll the loop around a block, unless that loop is known to be short."""
        loop = self._around(block)
        if loop is not None and not 0 < (self._count(loop) or 0) <= self.costs.unroll_trips:
            merge = loop.header.tail
            merge.literals = (merge.literals[0] & ~LoopControl.Unroll, *merge.literals[1:])

    def _around(self, block: Block) -> Construct | None:
        construct = self.structure(block.function).around.get(block)
        return construct and construct.loop

    def _count(self, loop: Construct) -> int | None:
        if loop not in self._trips:
            count = count_trips(self.structure(loop.header.function), loop)
            self._trips[loop] = count and count.trips
        return self._trips[loop]

    def _will_unroll(self, loop: Construct, length: int) -> bool:
        control = loop.header.tail.literals[0]
        if control & LoopControl.DontUnroll:
            return False
        trips = self._count(loop)
        if trips is None:
            # A count that we cannot work out, but the driver can, is probably the table's length.
            exits = [_deciding_condition(block) for block in loop.merge.predecessors]
            if not any(test is not None and self._loops_behind([test]) is not None for test in exits):
                return False
            trips = length
        if control & LoopControl.Unroll:
            return True
        # Mesa unrolls a loop of any size that walks a whole local array.
        fits = trips == length or trips * self._size(loop) <= self.costs.unroll_size
        return trips <= self.costs.unroll_trips and fits

    def _size(self, loop: Construct) -> float:
        """The arithmetic and texture operations in one trip, counting a vector's as one."""
        if loop not in self._sizes:
            blocks = self.structure(loop.header.function).blocks(loop)
            self._sizes[loop] = sum(at.op in TEXTURE_READS or bool(work(at)) for block in blocks for at in block)
        return self._sizes[loop]

    def _loops_behind(self, values: list[Instruction]) -> list[Construct] | None:
        """The loops whose counters some values are computed from. None if anything else that varies goes in."""
        loops: dict[Construct, None] = {}
        seen: set[Instruction] = set()
        while values:
            value = values.pop()
            if value in seen or value.op in _KNOWN:
                continue
            seen.add(value)
            if len(seen) > _MAX_VISITS or value.block is NO_BLOCK:
                return None
            if value.op == Op.Phi:
                structure = self.structure(value.block.function)
                values += value.args[::2]
                if value.block.continue_target is not None and value.block in structure.headed_by:
                    loops[structure.headed_by[value.block]] = None
                elif (choice := structure.merged_at.get(value.block)) is not None and not choice.is_loop:
                    values.append(choice.header.terminator.args[0])
                else:
                    return None
            elif value in self._table_loads:
                values += path_of(value.args[0])
            elif value.op in PURE:
                values += value.args
            else:
                return None
        return list(loops)


def _deciding_condition(exit: Block) -> Instruction | None:
    if exit.terminator.op == Op.Branch and len(exit.predecessors) == 1:
        exit = exit.predecessors[0]
    return exit.terminator.args[0] if exit.terminator.op == Op.BranchConditional else None
