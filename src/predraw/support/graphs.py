"""Walks over any directed graph: uses of a value, successors of a block, callees of a function."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def reachable(roots: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]) -> dict[_Node, None]:
    """The roots and all that they lead to, as an ordered set: breadth first, so the same on every run.

    `successors` is called once for each node. There is no recursion, so a long chain is no problem.
    """
    found = dict.fromkeys(roots)
    queue = list(found)
    for node in queue:
        for successor in successors(node):
            if successor not in found:
                found[successor] = None
                queue.append(successor)
    return found
