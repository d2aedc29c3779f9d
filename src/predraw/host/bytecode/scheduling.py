"""Orders the items of a block into few runs, each of one operation."""

import heapq
from collections.abc import Mapping, Sequence

from predraw.host.bytecode.selection import Item
from predraw.host.program import NOTHING


def schedule(items: Sequence[Item], aliases: Mapping[int, int]) -> list[list[Item]]:
    """List scheduling. The item with the most runs still to come after it is next, with all of its kind that can be.

    `aliases` gives the register that holds another's bits.
    """
    numbers: dict[object, int] = {}
    kinds = [numbers.setdefault((item.action, item.immediates), len(numbers)) for item in items]
    followers, waiting = _dependences(items, aliases)
    heights = [0] * len(items)
    for at in reversed(range(len(items))):
        heights[at] = max((heights[later] + (kinds[later] != kinds[at]) for later in followers[at]), default=0)

    ready: list[list[int]] = [[] for _ in numbers]
    urgent: list[tuple[int, int]] = []

    def release(at: int) -> None:
        ready[kinds[at]].append(at)
        heapq.heappush(urgent, (-heights[at], at))

    for at in range(len(items)):
        if not waiting[at]:
            release(at)
    runs: list[list[Item]] = []
    done: set[int] = set()
    while urgent:
        if (first := heapq.heappop(urgent)[1]) in done:
            continue
        # A run's items take effect in turn, so it grows by those of its kind that it makes ready.
        run = ready[kinds[first]]
        for at in run:
            for later in followers[at]:
                waiting[later] -= 1
                if not waiting[later]:
                    release(later)
        runs.append([items[at] for at in run])
        done.update(run)
        run.clear()
    return runs


def _dependences(items: Sequence[Item], aliases: Mapping[int, int]) -> tuple[list[list[int]], list[int]]:
    """For each item, those that must come after it, and the number that must come before."""
    makers: dict[int, int] = {}
    last_store: dict[int, int] = {}
    loads_since: dict[int, list[int]] = {}
    followers: list[list[int]] = [[] for _ in items]
    counts = []
    for at, item in enumerate(items):
        registers = [aliases.get(operand, operand) for operand in item.operands if isinstance(operand, int)]
        earlier = [makers[register] for register in registers if register in makers]
        if item.memory in last_store:
            earlier.append(last_store[item.memory])
        if item.result == NOTHING:
            earlier += loads_since.pop(item.memory, ())
            last_store[item.memory] = at
        else:
            makers[item.result] = at
            if item.memory != NOTHING:
                loads_since.setdefault(item.memory, []).append(at)
        for before in earlier:
            followers[before].append(at)
        counts.append(len(earlier))
    return followers, counts
