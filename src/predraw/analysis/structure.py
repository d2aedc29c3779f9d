"""The nesting of a function's selections, switches and loops."""

from collections.abc import Iterable, Iterator

from predraw.analysis.dominance import reverse_postorder
from predraw.spirv import Block, Function, MalformedModule, Op
from predraw.spirv.ir import BRANCHES, MERGES

MAX_NESTING = 1023
"""SPIR-V's limit."""


class Construct:
    """A selection, a switch or a loop."""

    __slots__ = ("breakable", "continue_target", "depth", "end", "header", "loop", "merge", "parent", "start")

    def __init__(self, header: Block, merge: Block, parent: "Construct | None", start: int) -> None:
        self.header = header
        self.merge = merge
        self.continue_target = header.continue_target
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 1
        self.start = self.end = start
        """The header's and the merge block's index in `Structure.order`."""
        self.loop: Construct | None = self if self.continue_target else parent and parent.loop
        """The innermost loop, which may be this construct."""
        is_breakable = self.continue_target is not None or header.terminator.op == Op.Switch
        self.breakable: Construct | None = self if is_breakable else parent and parent.breakable
        """The innermost loop or switch, which may be this construct."""

    @property
    def is_loop(self) -> bool:
        return self.continue_target is not None

    def outwards(self) -> "Iterator[Construct]":
        """This construct, and then each that encloses it."""
        construct: Construct | None = self
        while construct is not None:
            yield construct
            construct = construct.parent


def structured_order(function: Function) -> list[Block]:
    """Blocks as source code would list them. Merge blocks and continue targets count even if nothing reaches them."""
    return reverse_postorder(function.blocks[0], _structured_successors)


def check_structure(function: Function) -> None:
    """Refuse control flow that a walk along it would never finish. The blocks must be in structured order."""
    passed: set[Block] = set()
    open_merges: list[Block] = []
    for block in function.blocks:
        passed.add(block)
        if open_merges and open_merges[-1] is block:
            open_merges.pop()
        if (merge := block.merge_block) is not None:
            open_merges.append(merge)
        for successor in block.successors:
            if successor in passed and (successor.continue_target is None or successor is function.blocks[0]):
                raise MalformedModule(f"%{block.id} branches back to %{successor.id}, which is no loop's header")
    if open_merges:
        raise MalformedModule(f"the construct that ends at %{open_merges[-1].id} is not properly nested")


def _structured_successors(block: Block) -> list[Block]:
    """The merge block, the continue target, and then the branch's targets from last to first."""
    # This is hot, so it reads the operands itself. A target may be listed twice.
    last = block.prev
    targets = last.args if last.op == Op.Branch else last.args[:0:-1] if last.op in BRANCHES else []
    if last.op == Op.Switch:
        targets = [*reversed(block.successors)]
    return last.prev.args + targets if last.prev.op in MERGES else targets  # type: ignore[return-value]


class Structure:
    """Which construct each block is in. A loop's header is inside the loop, and a selection's header is outside."""

    def __init__(self, function: Function) -> None:
        self.order = structured_order(function)
        self.index = {block: index for index, block in enumerate(self.order)}
        self.headed_by: dict[Block, Construct] = {}
        """Every construct by its header, outer ones before those inside them."""
        self.merged_at: dict[Block, Construct] = {}
        self.around: dict[Block, Construct | None] = {}
        current: Construct | None = None
        for index, block in enumerate(self.order):
            if current is not None and block is current.merge:
                current.end = index
                current = current.parent
            self.around[block] = current
            if (merge := block.merge_block) is not None:
                current = self.headed_by[block] = self.merged_at[merge] = Construct(block, merge, current, index)
                if current.is_loop:
                    self.around[block] = current

    def blocks(self, construct: Construct) -> list[Block]:
        """The header and everything up to the merge block."""
        return self.order[construct.start : construct.end]

    def contains(self, construct: Construct, block: Block) -> bool:
        return construct.start + (not construct.is_loop) <= self.index.get(block, -1) < construct.end

    def loop_of(self, block: Block) -> Construct | None:
        construct = self.around[block]
        return construct and construct.loop

    def loops_around(self, block: Block) -> Iterator[Construct]:
        """Innermost first."""
        construct = self.around.get(block)
        while construct is not None and construct.loop is not None:
            yield construct.loop
            construct = construct.loop.parent

    def enclosing(self, blocks: Iterable[Block]) -> set[Construct]:
        """The constructs that hold any of these blocks, headers included."""
        inner = {self.headed_by.get(block) or self.around.get(block) for block in blocks}
        return {outer for construct in inner if construct for outer in construct.outwards()}

    def left_by_jumps(self) -> set[Construct]:
        """The constructs that a break or a continue leaves without passing their merge block."""
        found: set[Construct] = set()
        for block in self.order:
            inner = self.headed_by.get(block) or self.around[block]
            for target in block.successors if inner and inner.breakable else ():
                left = inner
                while left is not None and not left.start <= self.index[target] <= left.end:
                    found.add(left)
                    left = left.parent
        return found

    def depth(self, block: Block) -> int:
        construct = self.around[block]
        return construct.depth if construct else 0

    def in_continue(self, block: Block) -> bool:
        """Whether a block is in the continue construct of any loop around it."""
        targets = (loop.continue_target for loop in self.loops_around(block))
        return any(self.index[block] >= self.index[target] for target in targets if target)
