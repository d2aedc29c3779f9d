"""Dominators, by the iterative algorithm of Cooper, Harvey and Kennedy."""

from collections.abc import Callable, Iterable

from predraw.spirv import Block, Function, Instruction


def reverse_postorder(entry: Block, successors: Callable[[Block], Iterable[Block]]) -> list[Block]:
    """The blocks that `entry` reaches. Of a block's successors, the one given first comes last."""
    order = []
    seen = {entry}
    stack = [(entry, iter(successors(entry)))]
    while stack:
        block, pending = stack[-1]
        for successor in pending:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, iter(successors(successor))))
                break
        else:
            order.append(block)
            stack.pop()
    order.reverse()
    return order


class Dominance:
    """The dominator tree of a function's reachable blocks."""

    def __init__(self, function: Function) -> None:
        entry = function.blocks[0]
        order = reverse_postorder(entry, lambda block: reversed(block.successors))
        self._rank = rank = {block: index for index, block in enumerate(order)}
        self.predecessors = {block: [other for other in block.predecessors if other in rank] for block in order}
        self.parent = parent = {entry: entry}
        """Each reachable block's immediate dominator. The entry block is its own."""
        # Structured control flow is reducible, so back edges change nothing and one sweep is enough.
        for block in order[1:]:
            dominator = None
            predecessors = self.predecessors[block]
            if len(predecessors) > 2:
                # Latest first, so that a loop with many breaks climbs the tree once in all.
                predecessors = sorted(predecessors, key=rank.__getitem__, reverse=True)
            for predecessor in predecessors:
                if predecessor in parent:
                    dominator = predecessor if dominator is None else self.common(dominator, predecessor)
            parent[block] = dominator or entry
        self.children: dict[Block, list[Block]] = {block: [] for block in order}
        for block in order[1:]:
            self.children[parent[block]].append(block)
        self.preorder: list[Block] = []
        """The reachable blocks, each directly followed by those that it dominates."""
        stack = [entry]
        while stack:
            block = stack.pop()
            self.preorder.append(block)
            stack += reversed(self.children[block])
        self._first = {block: index for index, block in enumerate(self.preorder)}
        self._last = dict(self._first)
        for block in reversed(self.preorder):
            if children := self.children[block]:
                self._last[block] = self._last[children[-1]]

    def is_reachable(self, block: Block) -> bool:
        return block in self._rank

    def dominates(self, first: Block, second: Block) -> bool:
        """Whether every path to `second` passes `first`. A block dominates itself, and all unreachable blocks."""
        if second not in self._first:
            return True
        return first in self._first and self._first[first] <= self._first[second] <= self._last[first]

    def precedes(self, first: Instruction, second: Instruction) -> bool:
        """Whether `first` has always run when `second` is reached. Within one block this walks between them."""
        if first.block is not second.block:
            return self.dominates(first.block, second.block)
        while first is not second and first.next is not first.block:
            first = first.next
            if first is second:
                return True
        return False

    def common(self, first: Block, second: Block) -> Block:
        """The nearest block that dominates two reachable ones."""
        rank, parent = self._rank, self.parent
        while first is not second:
            if rank[first] > rank[second]:
                first = parent[first]
            else:
                second = parent[second]
        return first

    def frontiers(self) -> dict[Block, list[Block]]:
        """For each block, the joins where its dominance ends."""
        frontiers: dict[Block, list[Block]] = {block: [] for block in self.preorder}
        for block, predecessors in self.predecessors.items():
            if len(predecessors) > 1:
                for runner in predecessors:
                    while runner is not self.parent[block] and frontiers[runner][-1:] != [block]:
                        frontiers[runner].append(block)
                        runner = self.parent[runner]
        return frontiers
