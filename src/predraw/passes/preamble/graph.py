"""The uniform work of a function, as plain numbers for the steps that decide."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from predraw.analysis.liveness import Liveness, effects
from predraw.analysis.specialization import Defaults
from predraw.analysis.uniformity import UNIFORM, Uniformity
from predraw.spirv import NO_BLOCK, Instruction
from predraw.support.graphs import reachable


class Graph(NamedTuple):
    """Node `n` is `values[n]`. Operands come before their users, except round a loop."""

    values: list[Instruction]
    inputs: list[list[int]]
    costs: list[float]
    """For computing each in the shader."""
    roots: list[int]
    """Those with a use that stays in the shader, which a branch's condition can be."""

    def needed_by(self, nodes: Iterable[int]) -> set[int]:
        """`nodes` and all that they need."""
        return set(reachable(nodes, self.inputs.__getitem__))

    def left_in_shader(self, stored: Iterable[int]) -> set[int]:
        """What the shader still computes if it reads these nodes from storage."""
        stops = set(stored)
        return reachable(self.roots, lambda node: () if node in stops else self.inputs[node]).keys() - stops


def build_graph(
    uniformity: Uniformity, cost: Callable[[Instruction], float], needed: Iterable[Instruction] | None = None
) -> tuple[Graph, set[Instruction]]:
    """The graph, and the other instructions that the shader needs, or just those that `needed` does."""
    states = uniformity.states
    live = (
        Liveness(uniformity.structure, given=states)
        .need(effects(uniformity.function) if needed is None else needed)
        .values
    )

    def is_node(value: Instruction) -> bool:
        return bool(states.get(value, 0) & UNIFORM) and value.block is not NO_BLOCK

    roots = {value for value in live if value in states and is_node(value)}
    values = in_program_order(uniformity, reachable(roots, lambda value: filter(is_node, uniformity.inputs(value))))
    numbers = {value: number for number, value in enumerate(values)}
    inputs = [[numbers[arg] for arg in dict.fromkeys(uniformity.inputs(value)) if arg in numbers] for value in values]
    graph = Graph(values, inputs, [cost(value) for value in values], sorted(numbers[value] for value in roots))
    return graph, live - roots


def at_defaults(graph: Graph, defaults: Defaults) -> Graph:
    """The same nodes, with only the needs that remain under the default specialization."""
    if not defaults.dead and not defaults.equals:
        return graph
    numbers = {value: number for number, value in enumerate(graph.values)}
    inputs = list(graph.inputs)
    for value in defaults.equals.keys() & numbers.keys():
        equal = defaults.equals[value]
        inputs[numbers[value]] = [numbers[equal]] if equal in numbers else []
    return graph._replace(
        inputs=inputs, roots=[node for node in graph.roots if graph.values[node] not in defaults.dead]
    )


def estimate_values(graph: Graph, candidates: Collection[int]) -> dict[int, float]:
    """Mesa's estimate of what storing each candidate is worth, before the cost of reading it back.

    A node is worth its own cost plus a share of each operand's worth. One that is not a candidate shares its worth
    equally among its uses, and a candidate keeps it. The shares may count savings that do not happen; `cut` does not.
    """
    uses = Counter(operand for inputs in graph.inputs for operand in inputs)
    worth = list(graph.costs)
    for node, inputs in enumerate(graph.inputs):
        worth[node] += sum(worth[operand] / uses[operand] for operand in inputs if operand not in candidates)
    return {node: worth[node] for node in candidates}


def in_program_order(uniformity: Uniformity, values: Collection[Instruction]) -> list[Instruction]:
    blocks = sorted({value.block for value in values}, key=uniformity.structure.index.__getitem__)
    return [value for block in blocks for value in block if value in values]
