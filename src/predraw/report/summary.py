"""What every format adds to the totals: geometric means, the most helped and hurt shaders, and the gate's finding."""

from predraw.report.comparison import Comparison, Statistic
from predraw.report.wording import signed_percent, transition
from predraw.support.text import counted, printable

MOST = 5
"""How many of the most helped, and of the most hurt, shaders are named."""
LOOPS_CHANGED = "Left out, since their loops changed"
WIDTH_LOST = "Lost a SIMD width"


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


def beside_the_cost(comparison: Comparison, shader: str) -> str:
    """What can belie a lower cost: the estimate in cycles, and lost SIMD widths. Empty if there is neither."""
    latency = comparison.roles.latency
    change = comparison.change_in(shader, latency)
    cycles = [f"{latency} {transition(change.before, change.after)}"] if change else []
    return "; ".join([*cycles, *(f"lost {width}" for width in comparison.lost_widths.get(shader, ()))])


def describe_loop_change(comparison: Comparison, shader: str) -> str:
    roles = comparison.roles
    changes = ((name, comparison.change_in(shader, name)) for name in (*roles.costs, *roles.spills))
    costs = [
        f"{name} {transition(change.before, change.after)}"
        for name, change in changes
        if change and (change.difference or name in roles.costs)
    ]
    finding = "runs no more" if comparison.is_shown_harmless(shader) else "may run more"
    parts = [finding, str(comparison.loop_changes[shader]), *costs, beside_the_cost(comparison, shader)]
    return "; ".join(filter(None, parts))


def text_summary(comparison: Comparison, shown: list[Statistic]) -> list[str]:
    """The lines that follow a report in one of Mesa's formats. They give the geometric means of `shown`."""
    if shown and comparison.roles.latency:
        shown = [*comparison.headline, *(statistic for statistic in shown if statistic not in comparison.headline)]
    lines = ["Geometric mean of the change per shader:"]
    lines += [f"  {printable(statistic.name)} {geometric_mean(statistic)}" for statistic in shown] or ["  0.00%"]
    for statistic in comparison.featured:
        for title, changes in (("Most helped", statistic.helped), ("Most hurt", statistic.hurt)):
            if changes:
                lines += ["", f"{title} in {printable(statistic.name)}:"]
            for shader, old, new in changes[:MOST]:
                beside = beside_the_cost(comparison, shader) if statistic.name != comparison.roles.latency else ""
                lines.append(printable("; ".join(filter(None, [f"  {shader} {transition(old, new)}", beside]))))
    if comparison.loop_changes:
        lines += ["", f"{LOOPS_CHANGED}:"]
        lines += [printable(f"  {name}: {describe_loop_change(comparison, name)}") for name in comparison.loop_changes]
    if comparison.lost_widths:
        lines += ["", f"{WIDTH_LOST}:"]
        lines += [printable(f"  {name}: {', '.join(widths)}") for name, widths in comparison.lost_widths.items()]
    return lines


def _both(before: str, after: str) -> str:
    return before if before == after else f"{before} -> {after}"
