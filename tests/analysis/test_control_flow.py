"""Dominance, constructs and trip counts."""

import pytest

from predraw.analysis.dominance import Dominance
from predraw.analysis.loops import count_trips
from predraw.analysis.structure import Structure
from predraw.spirv import Op, decode
from tests.support.normalizing import compute, normalized_module
from tests.support.tools import glsl
from tools.fuzzing.shaders import generate


def reached_without(function, avoided):
    reached, pending = set(), [function.blocks[0]]
    while pending:
        if (block := pending.pop()) is not avoided and block not in reached:
            reached.add(block)
            pending += block.successors
    return reached


@pytest.mark.parametrize("seed", range(6))
def test_dominance_and_frontiers_meet_their_definitions(seed):
    for function in decode(glsl(generate(seed, "comp").text)).functions:
        dominance, reachable = Dominance(function), reached_without(function, None)
        frontiers = dominance.frontiers()
        assert set(dominance.preorder) == reachable
        for first in reachable:
            dominated = reachable - reached_without(function, first)
            assert {block for block in reachable if dominance.dominates(first, block)} == dominated
            beyond = {successor for block in dominated for successor in block.successors}
            assert set(frontiers[first]) == beyond - (dominated - {first})


def test_each_block_knows_its_constructs():
    source = """void main() {
      OUT(0) = 0u;
      for (uint n = 0u; n < IN(7); OUT(4) = 4u) {
        OUT(1) = 1u;
        switch (IN(6)) { case 0u: if (IN(5) > n++) { OUT(3) = 3u; break; } default: OUT(2) = 2u; }
      }
      OUT(5) = 5u;
    }"""
    function = decode(compute(source)).functions[0]
    structure = Structure(function)
    blocks = {store.args[1].integer: store.block for store in function.find_all(Op.Store)}
    loop, switch, _ = structure.headed_by.values()
    assert [structure.depth(blocks[mark]) for mark in range(6)] == [0, 1, 2, 3, 1, 0]
    assert [mark for mark in range(6) if structure.contains(loop, blocks[mark])] == [1, 2, 3, 4]
    assert [mark for mark in range(6) if structure.in_continue(blocks[mark])] == [4]
    assert (structure.around[blocks[3]].breakable, structure.loop_of(blocks[3])) == (switch, loop)


@pytest.mark.parametrize(
    ("loop", "trips"),
    [
        ("for (int n = 0; n < 5; n++) WORK", 5),
        ("for (int n = -3; n <= 3; n += 2) WORK", 4),
        ("for (uint n = 4u; n > 0u; n--) WORK", 4),
        ("for (int n = 0; 6 != n; n += 2) WORK", 3),
        ("for (float n = 0.0; n < 1.0; n += 0.25) WORK", 4),
        ("for (int n = 9; n < 5; n++) WORK", 0),
        ("int n = 0; do WORK while (++n < 3);", 2),
        ("for (int n = 0; ; n++) { if (n >= 7) break; WORK }", 7),
        ("for (int n = 0; n < 9; n++) { if (n == 2) break; WORK }", 2),
        ("for (uint n = 4u; n >= 0u; n--) WORK", None),
        ("for (int n = 0; n < 1000; n++) WORK", None),
        ("for (uint n = 0u; n < u.i[0].x; n++) WORK", None),
        ("for (int n = 0; n < 5; n++) { if (IN(1) > 3u) n++; WORK }", None),
        ("for (int n = 0; ; n++) { if (IN(0) > 3u) continue; if (n == 2) break; WORK }", None),
    ],
)
def test_trip_counts(loop, trips):
    module = normalized_module(compute(f"#define WORK OUT(0) += uint(n);\nvoid main() {{ {loop} }}"))
    structure = Structure(module.functions[0])
    count = count_trips(structure, next(iter(structure.headed_by.values())))
    assert (count and count.trips) == trips


def test_a_count_from_a_specialization_constant_is_an_estimate():
    source = "layout(constant_id = 0) const int end = 3; void main() { for (int n = 0; n < end; n++) OUT(0) += 1u; }"
    structure = Structure(normalized_module(compute(source)).functions[0])
    (loop,) = structure.headed_by.values()
    assert count_trips(structure, loop)[2:4] == (3, True)
