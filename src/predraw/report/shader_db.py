"""The report of Mesa's shader-db, whose authors designed it: a block per statistic, with a verdict."""

import math
from collections.abc import Sequence
from statistics import mean, median, stdev
from typing import NamedTuple

from predraw.report.comparison import Change, Comparison, Statistic
from predraw.report.roles import is_spill_or_fill
from predraw.report.summary import text_summary
from predraw.report.wording import number
from predraw.support.text import printable

_ENOUGH_FOR_SIZES = 3
_ENOUGH_FOR_VERDICT = 4


class _Interval(NamedTuple):
    low: float
    high: float

    @property
    def includes_zero(self) -> bool:
        return self.low < 0 < self.high


def render(comparison: Comparison) -> str:
    lines = []
    for statistic in comparison.statistics.values():
        if statistic.changes:
            lines += [*_block(statistic), ""]
    lines += [f"LOST:   {len(comparison.lost)}", f"GAINED: {len(comparison.gained)}", ""]
    return "\n".join(lines + text_summary(comparison, comparison.changed)) + "\n"


def _block(statistic: Statistic) -> list[str]:
    name, helped, hurt = printable(statistic.name), statistic.helped, statistic.hurt
    lines = [
        f"total {name} in shared programs: {_totals(statistic.changes)}",
        f"{name} in affected programs: {_totals(statistic.affected)}",
        f"helped: {len(helped)}",
        f"HURT: {len(hurt)}",
    ]
    if is_spill_or_fill(name):
        return lines
    for side, changes in (("helped", helped), ("HURT", hurt)):
        if len(changes) >= _ENOUGH_FOR_SIZES or (helped and hurt):
            lines += _sizes(side, changes)
    if len(statistic.affected) >= _ENOUGH_FOR_VERDICT:
        values = _confidence_interval([change.difference for change in statistic.affected])
        shares = _confidence_interval([_share(change) for change in statistic.affected])
        lines += [
            f"95% mean confidence interval for {name} value: {values.low:.2f} {values.high:.2f}",
            f"95% mean confidence interval for {name} %-change: {_percent(shares.low)} {_percent(shares.high)}",
            _verdict(statistic, values, shares),
        ]
    return lines


def _totals(changes: Sequence[Change]) -> str:
    before, after = sum(change.before for change in changes), sum(change.after for change in changes)
    bracket = f" ({_percent((after - before) / abs(before))})" if before and after else ""
    return f"{number(before)} -> {number(after)}{bracket}"


def _sizes(side: str, changes: list[Change]) -> list[str]:
    values = [abs(change.difference) for change in changes]
    shares = [abs(_share(change)) for change in changes]
    return [
        f"{side + ' stats (abs)':18} min: {number(min(values))} max: {number(max(values))}"
        f" x̄: {mean(values):.2f} x̃: {int(median(values))}",
        f"{side + ' stats (rel)':18} min: {_percent(min(shares))} max: {_percent(max(shares))}"
        f" x̄: {_percent(mean(shares))} x̃: {_percent(median(shares))}",
    ]


def _share(change: Change) -> float:
    return change.relative if change.before else 0.0


def _confidence_interval(samples: list[float]) -> _Interval:
    from scipy.special import stdtrit

    student = float(stdtrit(len(samples) - 1, 0.975))
    middle, reach = mean(samples), student * stdev(samples) / math.sqrt(len(samples))
    return _Interval(middle - reach, middle + reach)


def _verdict(statistic: Statistic, values: _Interval, shares: _Interval) -> str:
    if values.includes_zero:
        return "Inconclusive result (value mean confidence interval includes 0)."
    if shares.includes_zero:
        return "Inconclusive result (%-change mean confidence interval includes 0)."
    if (values.low < 0) != (shares.low < 0):
        return "Inconclusive result (value mean confidence interval and %-change mean confidence interval disagree)."
    helped = (values.low < 0) != statistic.more_is_better
    return f"{printable(statistic.name).capitalize()} are {'helped' if helped else 'HURT'}."


def _percent(share: float) -> str:
    return "<.01%" if 0 < abs(share) < 0.0001 else f"{share:.2%}"
