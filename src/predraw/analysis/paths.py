"""Which branches decide that control gets from one block to another."""

from typing import NamedTuple

from predraw.analysis.structure import Construct, Structure
from predraw.spirv import Block, Function, Instruction, Op
from predraw.spirv.ir import EXITS, RETURNS


class Route(NamedTuple):
    """The ways from `start` to `end` that take no back edge."""

    start: Block
    end: Block
    steps: dict[Block, list[tuple[Block, bool]]]
    """Each block on the way, in order, with those it is reached from. True marks a branch, and False a construct that
    is passed whole, whatever happens inside it."""

    def conditions(self) -> list[Instruction]:
        branches = (source.terminator for sources in self.steps.values() for source, is_branch in sources if is_branch)
        return list(dict.fromkeys(branch.args[0] for branch in branches if branch.op != Op.Branch))


class Paths:
    def __init__(self, function: Function, structure: Structure) -> None:
        self.structure = structure
        self._calling_blocks = {call.block for call in function.find_all(Op.FunctionCall)}
        exits = [block for block in structure.order if block.prev.op in RETURNS or block.prev.op in EXITS]
        self._with_exits = structure.enclosing([*exits, *self._calling_blocks])
        """Constructs in which the function or the invocation may end."""
        self._with_jumps = structure.left_by_jumps()

    def may_exit(self, construct: Construct) -> bool:
        return construct in self._with_exits

    def forward_predecessors(self, block: Block) -> list[Block]:
        index = self.structure.index
        return [source for source in block.predecessors if index[source] < index[block]]

    def for_survivors(self, start: Block, end: Block) -> Route:
        """The route as seen by the invocations that go on, so those that return on the way do not count."""
        return Route(start, end, self._steps(start, end, self._with_jumps))

    def from_entry(self, end: Block) -> Route | None:
        """The route that says whether any invocation gets to `end`. None if a loop or a call may end some before."""
        start = self.structure.order[0]
        steps = self._steps(start, end, self._with_jumps | self._with_exits)
        loops = (self.structure.loop_of(block) for block in steps)
        if any(loop in self._with_exits for loop in loops) or not self._calling_blocks.isdisjoint((start, *steps)):
            return None
        return Route(start, end, steps)

    def to_join(self, join: Block, dominator: Block) -> Route:
        """The route that says by which edge `join` is entered."""
        return Route(dominator, join, self._steps(dominator, join, self._with_jumps, opened=join))

    def _steps(
        self, start: Block, end: Block, entered: set[Construct], opened: Block | None = None
    ) -> dict[Block, list[tuple[Block, bool]]]:
        structure = self.structure
        steps: dict[Block, list[tuple[Block, bool]]] = {}
        pending = [end]
        while pending:
            block = pending.pop()
            if block is start or block in steps:
                continue
            construct = structure.merged_at.get(block) if block is not opened else None
            if construct is None or construct in entered or construct.start < structure.index[start]:
                steps[block] = [(source, True) for source in self.forward_predecessors(block)]
            else:
                steps[block] = [(construct.header, False)]
            pending += (source for source, _ in steps[block])
        return {block: steps[block] for block in sorted(steps, key=structure.index.__getitem__)}
