"""What every format adds to the totals: geometric means, the most helped and hurt shaders, and the gate's finding."""

from predraw.report.comparison import Comparison, Statistic
from predraw.report.wording import signed_percent, transition
from predraw.support.text import counted, printable

MOST = 5
"""How many of the most helped, and of the most hurt, shaders are named."""


def geometric_mean(statistic: Statistic) -> str:
    return "n/a" if statistic.geometric_mean is None else signed_percent(statistic.geometric_mean - 1)


def setting(comparison: Comparison) -> tuple[str, str]:
    """The target and the driver, with both values where the files differ."""
    before, after = comparison.before, comparison.after
    return _both(before.target, after.target), _both(before.driver, after.driver)


def gate_finding(comparison: Comparison) -> str:
    """One sentence, which says no more than the gate could check."""
    beyond = f" by more than {comparison.tolerance:g}%" if comparison.tolerance else ""
    if comparison.regressions:
        return f"{counted(len(comparison.regressions), 'shader')} hurt{beyond}."
    if comparison.has_cost:
        return f"No shader is hurt{beyond}."
    return "Not judged, since no cost statistic is known."


def text_summary(comparison: Comparison, shown: list[Statistic]) -> list[str]:
    """The lines that follow a report in one of Mesa's formats. They give the geometric means of `shown`."""
    lines = ["Geometric mean of the change per shader:"]
    lines += [f"  {printable(statistic.name)} {geometric_mean(statistic)}" for statistic in shown] or ["  0.00%"]
    for statistic in comparison.featured:
        for title, changes in (("Most helped", statistic.helped), ("Most hurt", statistic.hurt)):
            if changes:
                lines += ["", f"{title} in {printable(statistic.name)}:"]
                lines += [f"  {printable(shader)} {transition(old, new)}" for shader, old, new in changes[:MOST]]
    return lines


def _both(before: str, after: str) -> str:
    return before if before == after else f"{before} -> {after}"
