"""The uniform work of a function, as plain numbers for the steps that decide."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from predraw.analysis.liveness import Liveness, effects
from predraw.analysis.specialization import Defaults
from predraw.analysis.uniformity import UNIFORM, Uniformity
from predraw.spirv import NO_BLOCK, Instruction


class Graph(NamedTuple):
    """Node `n` is `values[n]`. Operands come before their users, except round a loop."""

    values: list[Instruction]
    inputs: list[list[int]]
    costs: list[float]
    """For computing each in the shader."""
    roots: list[int]
    """Those with a use that stays in the shader, which a branch's condition can be."""

    def needed_by(self, nodes: Iterable[int], given: Iterable[int] = ()) -> set[int]:
        """`nodes` and all that they need, up to and without the `given` ones."""
        found = set(given)
        stops = set(found)
        pending = list(nodes)
        while pending:
            if (node := pending.pop()) not in found:
                found.add(node)
                pending += self.inputs[node]
        return found - stops


def build_graph(uniformity: Uniformity, cost: Callable[[Instruction], float]) -> tuple[Graph, set[Instruction]]:
    """The graph, and the other instructions that the shader needs."""
    states = uniformity.states
    live = Liveness(uniformity.structure, given=states).need(effects(uniformity.function)).values

    def is_node(value: Instruction) -> bool:
        return bool(states.get(value, 0) & UNIFORM) and value.block is not NO_BLOCK

    roots = {value for value in live if value in states and is_node(value)}
    reached, pending = set(roots), list(roots)
    while pending:
        for operand in uniformity.inputs(pending.pop()):
            if operand not in reached and is_node(operand):
                reached.add(operand)
                pending.append(operand)
    values = in_program_order(uniformity, reached)
    numbers = {value: number for number, value in enumerate(values)}
    inputs = [
        [numbers[each] for each in dict.fromkeys(uniformity.inputs(value)) if each in numbers] for value in values
    ]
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


def in_program_order(uniformity: Uniformity, values: set[Instruction]) -> list[Instruction]:
    blocks = sorted({value.block for value in values}, key=uniformity.structure.index.__getitem__)
    return [value for block in blocks for value in block if value in values]
