"""Which loops a target's driver is predicted to unroll, and how often their bodies count."""

import pytest

from predraw.analysis.structure import Structure
from predraw.analysis.unrolling import Unrolling
from predraw.spirv import Op
from predraw.targets import load_target
from tests.support.normalizing import compute, normalized_module


def loop(trips, counter="i"):
    return f"for (uint {counter} = 0u; {counter} < {trips}; {counter}++)"


def predict(loops, target):
    """The model for a shader that stores inside `loops`, and the block of that store."""
    source = compute(f"void main() {{ {loops} OUT(0) = (IN(0) * i + IN(1)) ^ i; }}")
    function = normalized_module(source).functions[0]
    return Unrolling(Structure(function), load_target(target)), function.find_all(Op.Store)[0].block


@pytest.mark.parametrize(
    ("loops", "target", "unrolled"),
    [
        (loop("8u"), "apple-m1", [True]),
        (loop("64u"), "apple-m1", [False]),
        (loop("64u"), "amd-rdna2", [True]),
        (loop("1000u"), "amd-rdna2", [False]),
        (loop("IN(2)"), "amd-rdna2", [False]),
        (loop("3u", "j") + loop("3u"), "apple-m1", [True, True]),
        (loop("20u", "j") + loop("20u"), "apple-m1", [True, False]),
    ],
)
def test_trips_and_size_decide_on_unrolling(loops, target, unrolled):
    model, block = predict(loops, target)
    assert [model.will_unroll(around) for around in model.structure.loops_around(block)] == unrolled


def test_frequency_counts_trips_and_knows_what_unrolling_shares():
    model, block = predict(loop("40u", "j") + loop("3u"), "apple-m1")
    assert model.frequency(block) == 120
    assert model.frequency(block, varies_in=lambda _: False) == 40
    assert model.frequency(block, max_rolled_trips=1) == 3


def test_a_loop_of_unknown_count_has_the_targets_weight():
    model, block = predict(loop("IN(2)"), "generic")
    assert model.frequency(block) == load_target("generic").preamble.loop_weight
