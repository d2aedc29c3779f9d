"""Judges the turns of a comparison: each pipeline's time and ratio, and the whole frame's.

Submissions that do different work have different ratios, so a median over all of them would only find the commonest.
Each kind of work gets its own estimate instead, and those are weighted by the time that the kind takes.
"""

import math
import statistics
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from predraw.layer.records import Pair
from predraw.support.paired import Ratio, paired_ratio

_Times = Sequence[tuple[float, float]]
"""Before and after, for each pair."""


class Estimate(NamedTuple):
    nanoseconds: float
    """With the originals, in all pairs together, had nothing else run on the machine."""
    ratio: Ratio | None
    """None with too few pairs."""


class Comparison(NamedTuple):
    frame: Estimate
    pipelines: dict[str, Estimate]

    def with_ratios_of(self, other: "Comparison", keys: Collection[str]) -> "Comparison":
        """The times stay, so that the pipelines' shares still add up."""
        pipelines = {
            key: estimate._replace(ratio=other.pipelines[key].ratio) if key in keys else estimate
            for key, estimate in self.pipelines.items()
        }
        return Comparison(self.frame, pipelines)


def compare_turns(pairs: Iterable[Pair], with_preamble: Collection[str]) -> Comparison:
    """The pipelines in `with_preamble` are charged for the prologues that ran them."""
    works: dict[str, list[Pair]] = {}
    for pair in pairs:
        works.setdefault(pair.work, []).append(pair)
    by_pipeline: dict[str, list[_Times]] = {}
    for work in works.values():
        drawn = dict.fromkeys(key for pair in work for key in pair.pipelines)
        charged = [key for key in drawn if key in with_preamble]
        prologues = _prologue_times(work)
        for key in drawn:
            part = 1 / len(charged) if key in charged else 0
            times = [
                (pair.pipelines[key][0], pair.pipelines[key][1] + part * prologue)
                for pair, prologue in zip(work, prologues, strict=True)
                if key in pair.pipelines
            ]
            by_pipeline.setdefault(key, []).append(times)
    frame = _estimate([[pair.frame for pair in work] for work in works.values()])
    return Comparison(frame, {key: _estimate(kinds) for key, kinds in by_pipeline.items()})


def _prologue_times(work: Sequence[Pair]) -> list[float]:
    """What each submission with the variants took longer outside of its draws.

    Each keeps its own error, so a pipeline shows a gain only if that stands out from the doubt about its prologue.
    """

    def outside_draws(pair: Pair, turn: int) -> int:
        return pair.frame[turn] - sum(times[turn] for times in pair.pipelines.values())

    differences = [outside_draws(pair, 1) - outside_draws(pair, 0) for pair in work]
    # No prologue saves time.
    saving = min(0, statistics.median(differences))
    return [difference - saving for difference in differences]


def _estimate(kinds: Sequence[_Times]) -> Estimate:
    estimates = [_estimate_one(times) for times in kinds]
    # Kinds of work that were too rare to be judged alone are judged together.
    rare = [pair for times, alone in zip(kinds, estimates, strict=True) if alone.ratio is None for pair in times]
    estimates = [estimate for estimate in estimates if estimate.ratio] + [_estimate_one(rare)]
    parts = [(weight, ratio) for weight, ratio in estimates if ratio is not None]
    if not (total := sum(weight for weight, _ in parts)):
        return Estimate(sum(estimate.nanoseconds for estimate in estimates), None)
    mean = sum(weight * ratio.mean for weight, ratio in parts) / total
    # The kinds are independent, so their errors add in squares.
    below = math.hypot(*(weight * (ratio.mean - ratio.low) for weight, ratio in parts)) / total
    above = math.hypot(*(weight * (ratio.high - ratio.mean) for weight, ratio in parts)) / total
    return Estimate(total, Ratio(mean, mean - below, mean + above))


def _estimate_one(times: _Times) -> Estimate:
    before, after = [pair[0] for pair in times], [pair[1] for pair in times]
    return Estimate(len(times) * statistics.median_low(before or [0]), paired_ratio(before, after))
