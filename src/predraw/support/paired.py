"""The ratio of two times that were measured in turns, with a confidence interval that holds on a busy machine.

Other work only ever adds time, and in bursts, so the errors are far from normal. The estimate is therefore the median
of the pairs' ratios, and its interval is that of the sign test, which assumes only that the pairs are independent.
"""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

_SHORTEST = 1e-12
"""Stands in for 0, which a timer reads for a run that is shorter than its tick."""


class Ratio(NamedTuple):
    """After over before."""

    mean: float
    """The estimate, which is a median."""
    low: float
    high: float

    @property
    def is_gain(self) -> bool:
        return self.high < 1

    @property
    def is_loss(self) -> bool:
        return self.low > 1


def paired_ratio(before: Sequence[float], after: Sequence[float], confidence: float = 0.95) -> Ratio | None:
    """`before[i]` and `after[i]` were measured next to each other. None with too few pairs: under 6, for 95%."""
    ratios = sorted(max(new, _SHORTEST) / max(old, _SHORTEST) for old, new in zip(before, after, strict=True))
    rank = _rank_of_bound(len(ratios), confidence)
    if not rank:
        return None
    return Ratio(math.exp(statistics.median(map(math.log, ratios))), ratios[rank - 1], ratios[-rank])


def block_minima(times: Sequence[float], size: int) -> list[float]:
    """The least of every `size` times in a row, for runs that do equal work: it is the one least disturbed."""
    return [min(times[start : start + size]) for start in range(0, len(times) - size + 1, size)]


def _rank_of_bound(count: int, confidence: float) -> int:
    """The largest k for which the k-th least and k-th greatest of `count` samples enclose the median, or 0."""
    tail = 0.0
    for rank in range(count):
        ways = math.lgamma(count + 1) - math.lgamma(rank + 1) - math.lgamma(count - rank + 1)
        tail += math.exp(ways - count * math.log(2))
        if tail > (1 - confidence) / 2:
            return rank
    return 0
