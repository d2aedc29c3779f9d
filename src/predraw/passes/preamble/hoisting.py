"""One function's part in filling the uniforms: what it would store, what that saves, and the rewriting."""

import math
from collections.abc import Callable, Collection
from itertools import islice

from predraw.analysis.specialization import Defaults, specialize
from predraw.analysis.uniformity import INEXACT, Uniformity
from predraw.passes.cleanup.replacing import is_plain
from predraw.passes.context import Context
from predraw.passes.preamble.cut import cheapest_cut
from predraw.passes.preamble.disputes import disputed_values
from predraw.passes.preamble.estimate import estimate_values
from predraw.passes.preamble.exposure import name_loop_results, narrow_loads, split_mixed_vectors
from predraw.passes.preamble.graph import Graph, at_defaults, build_graph
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.prices import Prices, words_of
from predraw.passes.preamble.regroup import regroup
from predraw.passes.preamble.series import SeriesFinder
from predraw.passes.preamble.storage.slots import can_store, can_store_series, slot_extent
from predraw.semantics import work
from predraw.spirv import Builder, Decoration, Function, Instruction, Op

# Reading these back would cost as much as they do, or would lose constant and repeated components.
_NEVER_STORED = frozenset({Op.CompositeConstruct, Op.CompositeInsert, Op.Transpose})
_OVERWHELMING = 1e9
_TINY = 1e-3
# This many are read together at the start, where drivers merge the loads and branches stay free of them. More would
# hold too many registers.
_EARLY_WORDS = 32


class Hoisting:
    def __init__(
        self, context: Context, function: Function, inputs: dict[Instruction, int], mobility: Mobility
    ) -> None:
        module, settings = context.module, context.settings
        self.context = context
        self.mobility = mobility
        self.is_forced = "preamble" in settings.forced
        self.is_enabled = "preamble" in settings.enabled
        self.stored: dict[Instruction, float] = {}
        """The values to store, in program order, each with an estimate of its benefit."""
        self.saving = 0.0
        self._graph = Graph([], [], [], [])
        self._staying: set[Instruction] = set()
        self._gains: dict[Instruction, float] = {}

        if self.is_enabled:
            narrow_loads(module, function, inputs)
        self.uniformity = Uniformity(module, function, inputs, mobility)
        if self.is_enabled:
            if split_mixed_vectors(module, self.uniformity, mobility.frozen):
                self.uniformity = Uniformity(module, function, inputs, mobility)
            if name_loop_results(module, self.uniformity):
                self.uniformity = Uniformity(module, function, inputs, mobility)
        defaults = Defaults(set(), {}) if self.is_forced else specialize(module, function, self.uniformity.structure)
        self.series = SeriesFinder(self.uniformity)
        self.prices = Prices(settings, self.uniformity, defaults)
        self.rewriter = regroup(context, self.uniformity, mobility, self.prices) if self.is_enabled else None

    def choose(self, allowed: Collection[Instruction] | None = None) -> None:
        """Settle `stored` and `saving`, among `allowed` values if space is short, and undo regroupings that lost."""
        if (rewriter := self.rewriter) is None:
            return
        while True:
            self._gains = dict(rewriter.made)
            for regrouping in rewriter.applied:
                for value in regrouping.values:
                    self._gains[value] += regrouping.gain / len(regrouping.values)
            self._graph, self._staying = graph, _ = build_graph(self.uniformity, self._cost)
            reading = [self._reading(value, allowed) for value in graph.values]
            usual = at_defaults(graph, self.prices.defaults)
            stored = self._cut(usual, reading)
            computed = graph.needed_by(graph.roots, given=stored)
            left = {graph.values[node] for node in computed}
            needy = (each for each in rewriter.applied if each.needs_storage)
            lost = [each for each in needy if not left.isdisjoint(each.values) or not each.values]
            if not lost:
                break
            for regrouping in reversed(lost):
                rewriter.undo(regrouping)
        prices = {node: self.prices.of_reading(graph.values[node]) for node in stored}
        worth = estimate_values(usual, prices)
        computed = usual.needed_by(usual.roots, given=stored)
        self.stored = {graph.values[node]: max(worth[node] - prices[node], _TINY) for node in stored}
        self.saving = sum(cost for node, cost in enumerate(graph.costs) if node not in computed) - sum(prices.values())

    def total_cost(self) -> float:
        """What one invocation paid before."""
        values = self._staying if self.rewriter else self.uniformity.function.instructions()
        return math.fsum(
            self.prices.in_shader(value) for value in values if value.args and value.block.op == Op.Label
        ) + sum(self._graph.costs)

    def rewrite(self, value: Instruction, read: Callable[[Builder, Instruction | None], Instruction]) -> None:
        """Have the users of a stored value read it from storage. For a series, `read` also takes the index."""
        module, index = self.context.module, None
        if series := self.series.of(value):
            anchor = value
            index = self.series.index(Builder(module, anchor), series)
        elif sum(words_of(each.type) for each in islice(self.stored, _EARLY_WORDS + 1)) <= _EARLY_WORDS:
            anchor = self.uniformity.function.blocks[0].head
        elif self.rewriter is not None and value in self.rewriter.made:
            for user in list(value.users):
                user.replace_arg(value, read(Builder(module, user), None))
            return
        else:
            anchor = value.block.head if value.op == Op.Phi else value
        loaded = read(Builder(module, anchor), index)
        if value.has(Decoration.RelaxedPrecision):
            loaded.decorate(Decoration.RelaxedPrecision)
        loaded.names = value.names
        value.replace_uses(loaded)

    def abandon(self) -> None:
        self.stored, self.saving = {}, 0.0
        if self.rewriter is not None:
            self.rewriter.undo_all()

    def _cost(self, value: Instruction) -> float:
        return self._gains[value] if value in self._gains else self.prices.in_shader(value)

    def _reading(self, value: Instruction, allowed: Collection[Instruction] | None) -> float:
        is_storable = (
            value.op not in _NEVER_STORED
            and (allowed is None or value in allowed)
            and value not in self.mobility.frozen
            and is_plain(value)
            and can_store(self.context.module, value.type)
            and (self.uniformity.is_uniform(value) or self._is_short_series(value))
        )
        if not is_storable:
            return math.inf
        return self.prices.of_reading(value) + self.prices.storage.min_benefit

    def _is_short_series(self, value: Instruction) -> bool:
        series = can_store_series(value.type) and self.series.of(value)
        return bool(
            series and slot_extent(self.context.module, value.type, series.length)[0] <= self.prices.storage.budget
        )

    def _cut(self, usual: Graph, reading: list[float]) -> list[int]:
        graph, states = self._graph, self.uniformity.states
        costs, roots = list(graph.costs), list(usual.roots)
        if self.is_forced:
            costs = [
                _OVERWHELMING if _is_work(value) else cost for value, cost in zip(graph.values, costs, strict=True)
            ]
        # Mesa's estimate spreads all the cost over the roots. Where it finds none, there is nothing to correct.
        if not any(estimate_values(usual._replace(costs=costs), set(roots)).values()):
            return []
        while True:
            stored = cheapest_cut(usual._replace(roots=roots), costs, reading)
            # If both sides computed an inexact value, `floor` here and `fract` there could disagree about it.
            on_both_sides = graph.needed_by(graph.roots, given=stored) & graph.needed_by(stored)
            split = [node for node in sorted(on_both_sides) if states[graph.values[node]] & INEXACT]
            split = [node for node in split if reading[node] < math.inf]
            if not split:
                results = {graph.values[node] for node in stored}
                needed = (*self._staying, *(graph.values[node] for node in graph.roots))
                if not (disputed := disputed_values(self.uniformity, self.mobility, results, needed)):
                    return stored
                reading = [
                    math.inf if value in disputed else each for value, each in zip(graph.values, reading, strict=True)
                ]
            # A cost that did not help is on a value that only another specialization needs.
            roots += (node for node in split if costs[node] == _OVERWHELMING)
            for node in split:
                costs[node] = _OVERWHELMING


def _is_work(value: Instruction) -> bool:
    return value.op == Op.Phi or (value.op != Op.Load and bool(work(value)))
