"""Chooses which of a function's uniform values to store. It changes no instruction."""

import math
from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import NamedTuple

from predraw.analysis.uniformity import INEXACT
from predraw.passes.cleanup.replacing import is_plain
from predraw.passes.preamble.analysis import Analysis
from predraw.passes.preamble.cut import cheapest_cut
from predraw.passes.preamble.graph import Graph, at_defaults, build_graph, estimate_values
from predraw.passes.preamble.promote import Promotion
from predraw.passes.preamble.rounding import rounding_hazards
from predraw.passes.preamble.storage.slots import can_store, can_store_series, slot_extent
from predraw.rewrite import Rewrite
from predraw.semantics import work
from predraw.spirv import Instruction, Op

# Reading these back would cost as much as they do, or would lose constant and repeated components.
_NEVER_STORED = frozenset({Op.CompositeConstruct, Op.CompositeInsert, Op.Transpose})
_PROHIBITIVE = 1e9
"""A cost that drives a value out of the shader wherever that is possible."""
_LEAST_BENEFIT = 1e-3


class Choice(NamedTuple):
    """What one function would read from storage. It equals only itself, so that it can be a key."""

    analysis: Analysis
    stored: Mapping[Instruction, float] = MappingProxyType({})
    """In program order, each with an estimate of its benefit."""
    saving: float = 0.0
    """What storing them all saves each invocation."""
    uniform_cost: float = 0.0
    """What each invocation pays for uniform work if nothing is stored."""
    staying: Collection[Instruction] | None = None
    """The live instructions that are not uniform work. None if hoisting was not considered."""
    failed_regroupings: tuple[Rewrite, ...] = ()
    """Those that need a value which is not stored. They must be undone, and the choice made again."""
    promotions: tuple[Promotion, ...] = ()

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


def choose_consistently(analysis: Analysis, allowed: Collection[object] | None = None) -> Choice:
    """Choose until no regrouping is left that needs a value which was not chosen."""
    choice = choose_values(analysis, allowed)
    while analysis.regroupings and choice.failed_regroupings:
        for regrouping in reversed(choice.failed_regroupings):
            analysis.regroupings.undo(regrouping)
        choice = choose_values(analysis, allowed)
    return choice


def choose_values(analysis: Analysis, allowed: Collection[object] | None = None) -> Choice:
    """The values whose storing saves the most, among the `allowed` ones if room is short."""
    prices, regroupings = analysis.prices, analysis.regroupings
    if regroupings is None:
        return Choice(analysis)
    # A value that a regrouping made is worth the work that the regrouping took out of the shader.
    gains = regroupings.worth()
    graph, staying = build_graph(
        analysis.uniformity, lambda value: gains[value] if value in gains else prices.in_shader(value), analysis.effects
    )
    reading = [
        0.0
        if value in analysis.position.required
        else prices.of_reading(value) + prices.storage.min_benefit
        if (allowed is None or value in allowed) and _is_storable(analysis, value)
        else math.inf
        for value in graph.values
    ]
    # Savings count at the default specialization, but the shader must be right at every one.
    default_graph = at_defaults(graph, prices.defaults)
    stored = _consistent_cut(analysis, graph, default_graph, reading, staying)
    in_shader = {graph.values[node] for node in graph.left_in_shader(stored)}
    failed = tuple(
        regrouping
        for regrouping in regroupings.applied
        if regrouping.needs_storage and (not regrouping.values or not in_shader.isdisjoint(regrouping.values))
    )
    loads = {node: prices.of_reading(graph.values[node]) for node in stored}
    worth = estimate_values(default_graph, loads)
    benefits = {graph.values[node]: max(worth[node] - loads[node], _LEAST_BENEFIT) for node in stored}
    computed = default_graph.left_in_shader(stored)
    saving = sum(cost for node, cost in enumerate(graph.costs) if node not in computed) - sum(loads.values())
    return Choice(analysis, benefits, saving, sum(graph.costs), staying, failed)


def _is_storable(analysis: Analysis, value: Instruction) -> bool:
    module = analysis.stage.module
    if value.op in _NEVER_STORED or value in analysis.mobility.frozen or value in analysis.position.pinned:
        return False
    is_portable = analysis.stage.settings.is_on("portable")
    if value in analysis.uniformity.given or not is_plain(value) or not can_store(module, value.type, is_portable):
        return False
    if analysis.uniformity.is_uniform(value):
        return True
    series = analysis.series.of(value) if can_store_series(value.type) else None
    return series is not None and slot_extent(module, value.type, series.length)[0] <= analysis.prices.storage.budget


def _consistent_cut(
    analysis: Analysis, graph: Graph, default_graph: Graph, reading: list[float], staying: set[Instruction]
) -> list[int]:
    """The cheapest cut with which the preamble and the shader cannot disagree about a rounded value."""
    states = analysis.uniformity.states
    costs, roots = list(graph.costs), list(default_graph.roots)
    if "preamble" in analysis.stage.settings.forced:
        costs = [_PROHIBITIVE if _is_work(value) else cost for value, cost in zip(graph.values, costs, strict=True)]
    required = [node for node, value in enumerate(graph.values) if value in analysis.position.required]
    roots += (node for node in required if node not in default_graph.roots)
    for node in required:
        costs[node] = _PROHIBITIVE
    # The estimate spreads all the cost over the roots. Where it finds none, no cut saves anything.
    if not any(estimate_values(default_graph._replace(costs=costs), set(roots)).values()):
        return []
    while True:
        stored = cheapest_cut(default_graph._replace(roots=roots), costs, reading)
        # If both sides computed an inexact value, `floor` here and `fract` there could disagree about it.
        on_both_sides = sorted(graph.left_in_shader(stored) & graph.needed_by(stored))
        if twice := [
            node for node in on_both_sides if states[graph.values[node]] & INEXACT and reading[node] < math.inf
        ]:
            # Price these out of the shader. One that stayed despite that price is not needed at the default
            # specialization, so the cut only sees it once it is a root.
            roots += (node for node in twice if costs[node] == _PROHIBITIVE)
            for node in twice:
                costs[node] = _PROHIBITIVE
            continue
        needed = (*staying, *(graph.values[node] for node in graph.roots))
        hazards = rounding_hazards(
            analysis.uniformity, analysis.mobility, {graph.values[node] for node in stored}, needed
        )
        hazards = {value for value in hazards if value not in analysis.position.required}
        if not hazards or (required and hazards.isdisjoint(graph.values[node] for node in stored)):
            return stored
        reading = [math.inf if value in hazards else price for value, price in zip(graph.values, reading, strict=True)]


def _is_work(value: Instruction) -> bool:
    return value.op == Op.Phi or (value.op != Op.Load and bool(work(value)))
