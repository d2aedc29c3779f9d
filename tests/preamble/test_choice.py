"""Mesa's estimate on its worked examples, and the cut that corrects it."""

import itertools
import math
import random

import pytest

from predraw.analysis.price_list import PriceList
from predraw.passes.preamble.cut import cheapest_cut
from predraw.passes.preamble.graph import Graph, estimate_values
from predraw.spirv import Op, decode
from predraw.targets.costs import Costs
from tests.preamble.running import kernel
from tests.support.tools import spirv_opt

AGX = Costs(float=1, modifier=1, rsq=8, load=10)
IR3 = Costs(float=1, modifier=1, rsq=4, load=0)


def instructions(body):
    return decode(spirv_opt(kernel(body), "--ssa-rewrite", "--eliminate-dead-code-aggressive")).functions[0]


def worked_example(costs):
    """The nodes are `u`, `v`, `t = u * v`, `r = rsq(t)` and `s = t + 1`."""
    function = instructions("float t = u.f[0].x * u.f[0].y; x = x * inversesqrt(t) + float(id) * (t + 1.0);")
    (r,) = function.find_all(Op.GlslInverseSqrt)
    t = r.args[0]
    values = [*t.args, t, r, next(user for user in t.users if user is not r)]
    inputs = [[values.index(arg) for arg in value.args if arg in values] for value in values]
    return Graph(values, inputs, list(map(PriceList(costs).of, values)), [3, 4])


@pytest.mark.parametrize(("costs", "r", "s"), [(AGX, 18.5, 11.5), (IR3, 4.5, 1.5)])
def test_the_estimate_shares_a_value_among_its_uses(costs, r, s):
    assert estimate_values(worked_example(costs), {3, 4}) == {3: r, 4: s}


def test_a_candidate_passes_on_nothing():
    assert estimate_values(worked_example(AGX), {2, 3, 4}) == {2: 21, 3: 8, 4: 1}


@pytest.mark.parametrize(
    ("body", "op", "price"),
    [
        ("x *= -u.f[0].x;", Op.FNegate, 0),
        ("x += abs(u.f[0].x);", Op.GlslFAbs, 0),
        ("x *= float(unpackFloat2x16(u.i[0].x).x);", Op.FConvert, 0),
        ("x = max(x, -u.f[0].x);", Op.FNegate, 1),
        ("float n = -u.f[0].x; x *= n; r += floatBitsToUint(n);", Op.FNegate, 1),
        ("x = -u.f[0].x; if (id > 3u) x = 1.0;", Op.FNegate, 1),
    ],
)
def test_modifiers_are_free_when_every_use_folds_them(body, op, price):
    (modifier,) = instructions(body).find_all(op)
    assert PriceList(AGX).of(modifier) == price


def test_the_cut_counts_shared_work_only_when_it_leaves():
    graph = worked_example(AGX)
    never = math.inf
    # The estimate gives `s` 11.5, but while `r` needs `t`, storing `s` saves 1.
    assert cheapest_cut(graph, graph.costs, [never, never, never, never, 5]) == []
    assert cheapest_cut(graph, graph.costs, [never, never, never, 5, 5]) == [3, 4]
    assert cheapest_cut(graph, graph.costs, [never, never, 2, 9, 5]) == [2]


@pytest.mark.parametrize("seed", range(60))
def test_no_choice_is_cheaper_than_the_cut(seed):
    source = random.Random(seed)
    nodes = range(8)
    inputs = [source.sample(range(node), min(node, source.randint(0, 2))) for node in nodes]
    graph = Graph([], inputs, [source.randint(0, 6) for _ in nodes], sorted({7, *source.sample(nodes, 2)}))
    reading = [source.choice([math.inf, 1, 2, 4, 9]) for _ in nodes]

    def cost(stored):
        computed = graph.left_in_shader(stored)
        return sum(graph.costs[node] for node in computed) + sum(reading[node] for node in stored)

    best = min(cost(stored) for count in range(9) for stored in itertools.combinations(nodes, count))
    assert cost(cheapest_cut(graph, graph.costs, reading)) == best
