"""Chooses the values to store so that the least cost stays in the shader.

Each value that the shader needs is either read from storage, or computed, which needs its operands. The cheapest such
choice is a minimum cut. It counts shared work once, and only when all of its users leave; and it stores a narrow value
in place of the wider ones that are cheaply made from it.
"""

import math
from collections import deque
from collections.abc import Sequence

from predraw.passes.preamble.graph import Graph
from predraw.support.graphs import reachable

_SLACK = 1e-9


def cheapest_cut(graph: Graph, costs: Sequence[float], reading: Sequence[float]) -> list[int]:
    """The nodes to store. `reading` is infinite for one that cannot be stored, and a tie leaves work in the shader."""
    # Vertex 2n says that node n is needed, and 2n + 1 that it is computed. Flow runs from roots to costs.
    capacity: list[dict[int, float]] = [{} for _ in range(2 * len(costs))]
    for node, inputs in enumerate(graph.inputs):
        capacity[2 * node][2 * node + 1] = reading[node]
        capacity[2 * node + 1][2 * node] = 0.0
        for operand in inputs:
            if operand != node:
                capacity[2 * node + 1][2 * operand] = math.inf
                capacity[2 * operand][2 * node + 1] = 0.0
    unpaid = [0.0] * len(capacity)
    unpaid[1::2] = costs
    exhausted: set[int] = set()
    for root in graph.roots:
        while 2 * root not in exhausted:
            _augment(2 * root, capacity, unpaid, exhausted)
    # What can still reach an unpaid cost is better left out of the shader. Everything else stays.
    leaving = reachable(
        (vertex for vertex, cost in enumerate(unpaid) if cost > _SLACK),
        lambda vertex: (neighbour for neighbour in capacity[vertex] if capacity[neighbour][vertex] > _SLACK),
    )
    needed = reachable(graph.roots, lambda node: () if 2 * node + 1 in leaving else graph.inputs[node])
    return sorted(node for node in needed if 2 * node + 1 in leaving)


def _augment(source: int, capacity: list[dict[int, float]], unpaid: list[float], exhausted: set[int]) -> None:
    """Send flow along one shortest path. If there is none, nothing that the search met will ever have one."""
    came_from = {source: source}
    queue = deque([source])
    while queue:
        vertex = queue.popleft()
        if unpaid[vertex] > _SLACK:
            path = [vertex]
            while path[-1] != source:
                path.append(came_from[path[-1]])
            edges = list(zip(path[1:], path, strict=False))
            amount = min(unpaid[vertex], *(capacity[start][end] for start, end in edges))
            unpaid[vertex] -= amount
            for start, end in edges:
                capacity[start][end] -= amount
                capacity[end][start] += amount
            return
        for neighbour, left in capacity[vertex].items():
            if left > _SLACK and neighbour not in came_from and neighbour not in exhausted:
                came_from[neighbour] = vertex
                queue.append(neighbour)
    exhausted.update(came_from)
