"""Which store to a local variable is the latest at some point."""

import bisect
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from predraw.analysis.dominance import Dominance
from predraw.spirv import Block, Function, Instruction
from predraw.support.graphs import reachable


class Join(NamedTuple):
    """The start of a block that different stores reach."""

    variable: Instruction
    block: Block


Definition: TypeAlias = Instruction | Join
"""A store, a join, or the variable itself for what it holds when its function starts."""


class _Flow(NamedTuple):
    dominance: Dominance
    frontiers: dict[Block, list[Block]]
    position: dict[Instruction, int]


class _Writes(NamedTuple):
    stores: dict[Block, list[Instruction]]
    at_start: dict[Block, Definition]


class ReachingStores:
    """Analyses each function and variable when it is first asked about."""

    def __init__(self, stores_of: Callable[[Instruction], list[Instruction]]) -> None:
        self._stores_of = stores_of
        self._flows: dict[Function, _Flow] = {}
        self._writes: dict[Instruction, _Writes] = {}

    def before(self, access: Instruction, variable: Instruction) -> Definition:
        flow, writes = self._analyse(variable)
        stores = writes.stores.get(access.block, [])
        earlier = bisect.bisect_left(stores, flow.position[access], key=flow.position.__getitem__)
        return stores[earlier - 1] if earlier else _at_start(access.block, variable, flow, writes)

    def after(self, block: Block, variable: Instruction) -> Definition:
        flow, writes = self._analyse(variable)
        return writes.stores[block][-1] if block in writes.stores else _at_start(block, variable, flow, writes)

    def _analyse(self, variable: Instruction) -> tuple[_Flow, _Writes]:
        function = variable.block.function
        if function not in self._flows:
            dominance = Dominance(function)
            position = {instruction: at for at, instruction in enumerate(function.instructions())}
            self._flows[function] = _Flow(dominance, dominance.frontiers(), position)
        flow = self._flows[function]
        if variable not in self._writes:
            writes = self._writes[variable] = _Writes({}, {function.blocks[0]: variable})
            for store in sorted(self._stores_of(variable), key=flow.position.__getitem__):
                writes.stores.setdefault(store.block, []).append(store)
            for block in reachable(writes.stores, lambda block: flow.frontiers.get(block, ())):
                writes.at_start.update((join, Join(variable, join)) for join in flow.frontiers.get(block, ()))
        return flow, self._writes[variable]


def _at_start(block: Block, variable: Instruction, flow: _Flow, writes: _Writes) -> Definition:
    if not flow.dominance.is_reachable(block):
        return variable
    passed = []
    while (found := writes.at_start.get(block)) is None:
        passed.append(block)
        block = flow.dominance.parent[block]
        if block in writes.stores:
            found = writes.stores[block][-1]
            break
    writes.at_start.update(dict.fromkeys(passed, found))
    return found
