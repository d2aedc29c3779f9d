"""The report that Mesa's authors use for Fossilize databases: totals over all shaders, then over the affected."""

import math
from collections.abc import Iterable

from predraw.report.comparison import Comparison, Statistic
from predraw.report.roles import executable_of
from predraw.report.summary import text_summary
from predraw.report.wording import number, relative_change
from predraw.support.text import printable

# The format's own short names for the driver's statistics, in the order in which it prints them. Others follow.
_SHORT_NAMES = {
    "Subgroups per SIMD": "MaxWaves",
    "Instructions": "Instrs",
    "Code size": "CodeSize",
    "SGPRs": "SGPRs",
    "VGPRs": "VGPRs",
    "Spilled SGPRs": "SpillSGPRs",
    "Spilled VGPRs": "SpillVGPRs",
    "LDS size": "LDS",
    "Scratch size": "Scratch",
    "Latency": "Latency",
    "Inverse Throughput": "InvThroughput",
    "VMEM Clause": "VClause",
    "SMEM Clause": "SClause",
    "Copies": "Copies",
    "Branches": "Branches",
    "Pre-Sched SGPRs": "PreSGPRs",
    "Pre-Sched VGPRs": "PreVGPRs",
}
_RANK = {label: rank for rank, label in enumerate(_SHORT_NAMES.values())}


def render(comparison: Comparison) -> str:
    moved = [statistic for statistic in comparison.statistics.values() if statistic.before != statistic.after]
    moved.sort(key=lambda statistic: _RANK.get(_label(statistic.name), len(_RANK)))
    affected, shared = len(comparison.affected), len(comparison.shared)
    lines = [
        "Totals:",
        *_lines(moved),
        "",
        f"Totals from {affected} ({affected / max(shared, 1):.2%} of {shared}) affected shaders:",
        *_lines(statistic.over(comparison.affected) for statistic in moved),
        "",
    ]
    # A total can stand still while the shaders move, so the statistics that rank them always get their mean.
    shown = [statistic for statistic in comparison.changed if statistic in moved or statistic in comparison.featured]
    return "\n".join(lines + text_summary(comparison, shown)) + "\n"


def _label(name: str) -> str:
    prefix = f"{executable_of(name)}: " if executable_of(name) else ""
    own = name.removeprefix(prefix)
    return printable(prefix + _SHORT_NAMES.get(own, own))


def _lines(statistics: Iterable[Statistic]) -> Iterable[str]:
    for statistic in statistics:
        before, after = statistic.before, statistic.after
        line = f"{_label(statistic.name)}: {number(before)} -> {number(after)} ({_percent(before, after)})"
        if statistic.helped and statistic.hurt:
            sums = (sum(change.difference for change in side) for side in (statistic.helped, statistic.hurt))
            line += "; split: " + ", ".join(_percent(before, before + difference) for difference in sums)
        yield line


def _percent(before: float, after: float) -> str:
    return f"{relative_change(before, after) if after else -math.inf:+.2%}"
