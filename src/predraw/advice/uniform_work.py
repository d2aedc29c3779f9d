"""Turns the values that the preamble would store into waste, one for each expression of the source."""

import math
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator

from predraw.advice.waste import Scope, Waste
from predraw.analysis.uniformity import BY_INSTANCE, BY_VIEW
from predraw.passes.preamble.blockers import Blocker, grants_needed
from predraw.passes.preamble.choice import Choice
from predraw.passes.preamble.cut import cheapest_cut
from predraw.passes.preamble.graph import Graph, estimate_values
from predraw.passes.preamble.prices import words_of
from predraw.passes.preamble.regroup.regrouper import MATRIX_PRODUCTS
from predraw.rewrite import Rewrite
from predraw.semantics import IMAGE_READS, MOVES
from predraw.spirv import Decoration, Instruction, LoopControl, Op
from predraw.spirv.interface import decoration_value
from predraw.support.graphs import reachable

_PASSING_ON = MOVES | {Op.Transpose}
_PARTS = (Op.CompositeExtract, Op.VectorShuffle)
_WORTH_NAMING = 3.0
_REGROUPED = {
    "sum": ("has terms that are", "add the uniform terms together once"),
    "product": ("has factors that are", "multiply the uniform factors together once"),
    "smoothstep": ("divides by the distance between its edges, which is", "precompute the ramp's scale"),
    "mix-ends": ("subtracts its ends, which are", "precompute the difference of the ends"),
    "mix-side": ("weights one of its ends by a product that is", "precompute that product"),
    "pow": ("takes the logarithm of its base, which is", "use exp2, and precompute the logarithm"),
    "exp": ("scales its exponent by factors that are", "use exp2, and fold log2(e) into the uniform factor"),
}
_DIVIDING = ("reciprocal", "mod", "remainder")


def find_uniform_work(scope: Scope, choice: Choice, graph: Graph) -> Iterator[Waste]:
    """`graph` has the function's uniform work at its true costs."""
    analysis, values = choice.analysis, graph.values
    applied = analysis.regroupings.applied if analysis.regroupings else []
    regroupings = {rewrite.old.origin: rewrite for rewrite in applied}
    made = analysis.regroupings.made if analysis.regroupings else {}
    reading = {node: scope.prices.of_reading(value) for node, value in enumerate(values) if value in choice.stored}
    by_trip = _by_trip(scope, graph, reading)
    reading |= by_trip
    left = graph.left_in_shader(reading)
    graph = graph._replace(costs=[0.0 if node in left else cost for node, cost in enumerate(graph.costs)])
    removed = graph.needed_by(reading) - left
    # What a regrouping takes in from another statement is that statement's waste.
    tops = reading.keys() | {
        operand
        for node in removed
        for operand in graph.inputs[node] * (values[node] in made)
        if values[operand] not in made and operand in removed and _stands_apart(values[operand], values[node])
    }
    inputs = [operands if node in removed else [] for node, operands in enumerate(graph.inputs)]
    work = graph._replace(inputs=inputs)
    cones, groups = _expressions(scope, work, tops, made)
    if shared := _shared(scope, work, cones, groups, made):
        reading |= shared
        cones, groups = _expressions(scope, work, tops | shared.keys(), made)
    worth = estimate_values(work, cones)
    for origin, group in groups.items():
        saving = sum(worth[top] - reading.get(top, 0.0) for top in group)
        rewrite = regroupings.get(origin) if values[group[0]] in made else None
        if not origin or saving <= 0:
            continue
        if not rewrite and all(_is_taken_by_driver(scope, values[top]) for top in group):
            continue
        parts: dict[int, float] = defaultdict(float)
        for node in dict.fromkeys(node for top in group for node in cones[top]):
            # Equal loads were merged, so one says nothing about where the work is.
            parts[values[node].origin] += graph.costs[node] * (values[node].op != Op.Load)
        sources = [values[node] for node in sorted(graph.needed_by(group))]
        needs = [need for value in sources for need in grants_needed(value, scope.uniformity, scope.settings)]
        waste = Waste("", origin, saving, parts, "", "", needs=tuple(dict.fromkeys(needs)))
        if in_loop := [values[top] for top in group if top in by_trip and not analysis.series.of(values[top])]:
            waste = waste._replace(step="", needs=(*waste.needs, _loop_blocker(scope, in_loop[0])))
        yield _worded(waste, scope, [values[top] for top in group], rewrite, applied)


def _expressions(
    scope: Scope, graph: Graph, tops: set[int], made: Container[Instruction]
) -> tuple[dict[int, Collection[int]], dict[int, list[int]]]:
    """The nodes that each top needs, down to other tops. And the tops, by the origin of their source expression."""
    cones: dict[int, Collection[int]] = {top: _cone(graph, top, tops) for top in sorted(tops)}
    groups: dict[int, list[int]] = defaultdict(list)
    for top, cone in cones.items():
        value = graph.values[top]
        groups[value.origin if value in made else _anchor(scope, graph, top, cone)].append(top)
    return cones, groups


def _cone(graph: Graph, top: int, tops: Container[int]) -> Collection[int]:
    return reachable([top], lambda node: (operand for operand in graph.inputs[node] if operand not in tops))


def _shared(
    scope: Scope,
    graph: Graph,
    cones: dict[int, Collection[int]],
    groups: dict[int, list[int]],
    made: Container[Instruction],
) -> dict[int, float]:
    """Costly values that several expressions need, each with the price of reading it.

    Editing one of those expressions would not remove such a value, so it is a waste of its own.
    """
    owners: dict[int, set[int]] = defaultdict(set)
    for origin, group in groups.items():
        for node in (node for top in group for node in cones[top]):
            owners[node].add(origin)
    forks = {operand for node in owners for operand in graph.inputs[node] if owners.get(operand, set()) > owners[node]}
    shared: dict[int, float] = {}
    for node in sorted(forks - cones.keys()):
        value = graph.values[node]
        if value.type.width and value not in made and scope.uniformity.is_per_draw(value):
            cone = _cone(graph, node, cones.keys() | shared.keys())
            cost = sum(graph.costs[part] for part in cone if graph.values[part].op != Op.Load)
            if cost >= (price := scope.prices.of_reading(value)) + _WORTH_NAMING:
                shared[node] = price
    return shared


def _is_taken_by_driver(scope: Scope, value: Instruction) -> bool:
    """A driver with a preamble of its own moves the loads along with the work, so an edit would save nothing."""
    uniformity, prices = scope.uniformity, scope.prices
    is_left = prices.is_left_by_driver(uniformity.states[value]) or not uniformity.is_per_draw(value)
    return prices.storage.driver_has_preamble and not is_left


def _loop_blocker(scope: Scope, value: Instruction) -> Blocker:
    structure = scope.uniformity.structure
    for loop in structure.loops_around(value.block):
        exits = (block.terminator for block in structure.blocks(loop) if loop.merge in block.successors)
        for bound in (arg for exit in exits if exit.op == Op.BranchConditional for arg in exit.args[0].args):
            id = decoration_value(bound, Decoration.SpecId)
            if id is not None and not loop.header.tail.literals[0] & LoopControl.DontUnroll:
                return Blocker("its loop's count is a specialization constant", f"--spec {id}=VALUE")
    return Blocker("its loop is not a short one of a fixed count")


def _by_trip(scope: Scope, graph: Graph, stored: dict[int, float]) -> dict[int, float]:
    """What else a person could store, in an array that a loop's counter indexes. Each with the price of reading it."""
    prices, uniformity = scope.prices, scope.uniformity
    # A target that stands for no one GPU has the worst price for this, which would hide the gain on the others.
    indexing = prices.storage.series_index if scope.settings.target.driver.icd else prices.varying.costs.integer
    reading = {
        node: prices.weight(value) * (prices.storage.load * words_of(value.type) + indexing)
        for node in graph.left_in_shader(stored)
        if (value := graph.values[node]).type.is_float
        and not uniformity.is_per_draw(value)
        and value.op not in (Op.Phi, Op.Load)
    }
    if not reading:
        return {}
    price = [0.0 if node in stored else reading.get(node, math.inf) for node in range(len(graph.values))]
    # With nothing else left to gain, the cut keeps every value that is stored already.
    inputs = [[] if node in stored else operands for node, operands in enumerate(graph.inputs)]
    return {
        node: price[node] for node in cheapest_cut(graph._replace(inputs=inputs), graph.costs, price) if node in reading
    }


def _stands_apart(operand: Instruction, user: Instruction) -> bool:
    return bool(operand.names) or operand.position != user.position


def _anchor(scope: Scope, graph: Graph, top: int, cone: Collection[int]) -> int:
    """The origin of the whole expression that a stored value is part of, such as the `mat3(...)` around a column."""
    # In `v.x`, the work is where `v` was computed.
    while graph.values[top].op in _PARTS and (whole := next(iter(graph.inputs[top]), -1)) in cone:
        if graph.values[whole].op == Op.Load or not _stands_apart(graph.values[whole], graph.values[top]):
            break
        top = whole
    value = graph.values[top]
    if value.line and value.line.call:
        return value.line.call
    if value.op in (Op.Phi, Op.CopyObject) or not value.origin:
        # No source spells these, so the costliest step on the way stands for them.
        spelled = (node for node in cone if graph.values[node].origin and graph.values[node].op != Op.Phi)
        return graph.values[max(spelled, key=graph.costs.__getitem__, default=top)].origin

    def users(part: Instruction) -> Iterable[Instruction]:
        is_inner = not part.names and all(
            user.op in _PASSING_ON and user.origin and user in scope.uniformity.states for user in part.users
        )
        return part.users if is_inner and all(user.position == part.position for user in part.users) else ()

    ends = {part.origin for part in reachable([value], users) if not users(part)}
    return ends.pop() if len(ends) == 1 else value.origin


def _worded(
    waste: Waste, scope: Scope, tops: list[Instruction], rewrite: Rewrite | None, applied: list[Rewrite]
) -> Waste:
    rate = 0
    for value in tops:
        rate |= scope.uniformity.rate(value)
    unit = "instance" if rate & BY_INSTANCE else "view" if rate & BY_VIEW else scope.command
    kind = f"per-{'draw' if unit == scope.command else unit}"
    same = f"the same for the whole {unit}"
    passing = "pass it as a uniform" if not rate else f"pass an array with an entry for each {unit}"
    if rewrite is None:
        message, by_hand = f"is {same}", f"precompute it and {passing}"
        if not all(map(scope.uniformity.is_per_draw, tops)):
            message = "depends only on uniforms and the loop's counter"
            by_hand = "precompute it for each trip, and pass the results as an array"
        elif any(value.op in IMAGE_READS for value in tops):
            message, by_hand = f"reads a texel that is {same}", f"read it once and {passing}"
        return waste._replace(kind=kind, message=message, by_hand=by_hand)
    name = rewrite.rule.name.removeprefix("integer-")
    waste = waste._replace(regroups_floats=rewrite.old.type.is_float)
    if name in _DIVIDING:
        message = f"divides by a value that is {same}"
        return waste._replace(kind="uniform-division", message=message, by_hand="pass its reciprocal, and multiply")
    if rewrite.old.op in MATRIX_PRODUCTS and _follows_product(rewrite.old, applied):
        message = f"applies matrices one at a time, though their product is {same}"
        return waste._replace(kind="matrix-order", message=message, by_hand=f"precompute the product and {passing}")
    subject, edit = _REGROUPED.get(name, ("hides work that is", "precompute the uniform part"))
    return waste._replace(kind=kind, message=f"{subject} {same}", by_hand=f"{edit}, and {passing}")


def _follows_product(product: Instruction, applied: list[Rewrite]) -> bool:
    results = {rewrite.new for rewrite in applied if rewrite.old.op in MATRIX_PRODUCTS}
    vector = product.args[1 - MATRIX_PRODUCTS[product.op]]
    sources = reachable([vector], lambda value: value.args if value.op in MOVES else ())
    return any(source in results or source.op in MATRIX_PRODUCTS for source in sources)
