"""Mesa's estimate of what storing each candidate is worth.

An instruction is worth its own cost plus a share of each operand's worth. One that is not a candidate shares its worth
equally among its uses, and a candidate keeps it. The shares may count savings that do not happen, which `cut` corrects.
"""

from collections.abc import Collection

from predraw.passes.preamble.graph import Graph


def estimate_values(graph: Graph, candidates: Collection[int]) -> dict[int, float]:
    """The worth of each candidate, before the cost of reading it back."""
    uses = [0] * len(graph.values)
    for inputs in graph.inputs:
        for operand in inputs:
            uses[operand] += 1
    worth = list(graph.costs)
    for node, inputs in enumerate(graph.inputs):
        worth[node] += sum(worth[operand] / uses[operand] for operand in inputs if operand not in candidates)
    return {node: worth[node] for node in candidates}
