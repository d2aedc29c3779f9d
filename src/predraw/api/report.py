"""The function behind `predraw report`."""

import difflib
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from predraw.report import fossil, json_report, markdown, page, shader_db
from predraw.report.comparison import Comparison, Regression, statistic_names
from predraw.report.roles import assign_roles
from predraw.report.statistics_file import StatisticsFile, read_statistics
from predraw.report.summary import gate_finding
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath
from predraw.support.text import counted, printable
from predraw.targets import Target, load_target, target_names

if TYPE_CHECKING:
    # Only for its type: comparing two files should not load the code that runs drivers.
    from predraw.api.stats import StatsResult

__all__ = ["Regression", "Report", "ReportFormat", "Total", "compare_statistics", "gate_messages"]

ReportFormat = Literal["shader-db", "fossil", "markdown", "json", "html"]

_RENDERERS: Mapping[str, Callable[[Comparison], str]] = {
    "shader-db": shader_db.render,
    "fossil": fossil.render,
    "markdown": markdown.render,
    "json": json_report.render,
    "html": page.render,
}


@dataclass(frozen=True)
class Total:
    """One statistic, over the shaders that are in both files and whose loops did not change."""

    before: float
    after: float
    helped: int
    hurt: int
    geometric_mean: float | None
    """Of after / before, over the shaders where neither is 0. None if that leaves out every change."""


@dataclass(frozen=True)
class Report:
    """What changed between two statistics files."""

    text: str
    """The report, in the format that was asked for."""
    statistics: Mapping[str, Total]
    regressions: tuple[Regression, ...]
    """The shaders that fail the gate, worst first."""
    finding: str
    """What the gate found, in a sentence."""
    warnings: tuple[str, ...]
    loops_changed: tuple[str, ...] = ()
    """The shaders that `statistics` leaves out, since their lengths cannot be compared."""
    lost_widths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Such as `("SIMD32",)`, for each shader that lost any."""


def compare_statistics(
    before: "StrPath | StatsResult",
    after: "StrPath | StatsResult",
    *,
    format: ReportFormat = "shader-db",
    gate: bool = False,
    tolerance: float = 0,
    statistics: Sequence[str] = (),
    target: StrPath | None = None,
    allow_mismatch: bool = False,
    allow_loop_changes: bool = False,
) -> Report:
    """Compare two statistics files, or two results of `stats`.

    A shader is a regression if it stopped compiling, lost a SIMD width, or got worse by more than `tolerance` percent
    in cost, spills or scratch. `statistics` names what to judge in place of the target's cost statistic. `target`
    names the target, or its TOML file, where the files name one that predraw does not ship. With `gate`, having no cost
    to judge is an error, so that no regressions means a pass. `allow_mismatch` compares different targets or drivers.

    A shader whose loops changed is left out of the totals. It is a regression too, unless it is shown not to run more
    or `allow_loop_changes` is set.
    """
    if format not in _RENDERERS:
        raise PredrawError(f"unknown report format {format!r}; choose from {', '.join(_RENDERERS)}")
    if not 0 <= tolerance < math.inf:
        raise PredrawError(f"the tolerance must be a percentage of 0 or more, not {tolerance}")
    (old_label, old), (new_label, new) = _load(before, "before"), _load(after, "after")
    both = f"{old_label} and {new_label}"
    warnings = _check_setting(both, old, new, allow_mismatch)

    if target is None and old.target in target_names():
        target = old.target
    known = None if target is None else load_target(target)
    statistics = [statistics] if isinstance(statistics, str) else statistics
    roles = assign_roles(statistic_names([old, new]), known, statistics)
    comparison = Comparison(old, new, roles, float(tolerance), allow_loop_changes)

    if not comparison.shared and not comparison.regressions:
        raise PredrawError(f"{both} have no shader in common that compiled{_first_names(old, new)}")
    if comparison.shared:
        _check_statistics(both, comparison, statistics)
    if gate:
        warnings += _check_gate(both, comparison, known)
    return Report(
        text=_RENDERERS[format](comparison),
        statistics={
            name: Total(
                statistic.before, statistic.after, len(statistic.helped), len(statistic.hurt), statistic.geometric_mean
            )
            for name, statistic in comparison.statistics.items()
        },
        regressions=tuple(comparison.regressions),
        finding=gate_finding(comparison),
        warnings=tuple(map(printable, warnings)),
        loops_changed=tuple(comparison.loop_changes),
        lost_widths={shader: tuple(widths) for shader, widths in comparison.lost_widths.items()},
    )


def gate_messages(report: Report) -> list[str]:
    """A line for each regression, then the gate's finding."""
    return [
        *(printable(f"{regression.shader}: {'; '.join(regression.reasons)}") for regression in report.regressions),
        report.finding,
    ]


def _load(source: "StrPath | StatsResult", role: str) -> tuple[str, StatisticsFile]:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source), read_statistics(source)
    return role, StatisticsFile(source.target, source.driver, source.shaders, source.failed, source.loops)


def _check_setting(both: str, old: StatisticsFile, new: StatisticsFile, allow_mismatch: bool) -> list[str]:
    if old.target != new.target:
        cause = f"{both} are for different targets, {old.target!r} and {new.target!r}"
    elif old.driver != new.driver:
        cause = f"{both} are from different driver versions, {old.driver!r} and {new.driver!r}"
    else:
        return []
    if not allow_mismatch:
        raise PredrawError(f"{cause}; measure both with the same one, or pass --allow-mismatch")
    return [cause]


def _first_names(old: StatisticsFile, new: StatisticsFile) -> str:
    """Shows the usual cause, which is that the two runs were given folders at different depths."""
    first, second = (repr(min(file.shaders)) if file.shaders else "none" for file in (old, new))
    return f" (the first has {first}, the second {second})"


def _check_statistics(both: str, comparison: Comparison, wanted: Sequence[str]) -> None:
    if not comparison.statistics:
        raise PredrawError(f"{both} have no statistic in common")
    for name in wanted:
        if name not in comparison.statistics:
            choices = difflib.get_close_matches(name, comparison.statistics) or comparison.statistics
            raise PredrawError(f"{both} share no statistic {name!r}; choose from {', '.join(map(repr, choices))}")


def _check_gate(both: str, comparison: Comparison, known: Target | None) -> list[str]:
    """Refuse to pass shaders that were not judged."""
    warnings = []
    if comparison.shared and not comparison.has_cost:
        example = f"--statistic {comparison.by_importance[0].name!r}"
        if known and known.statistics.cost:
            cause = f"{both} do not both have the target's cost statistic, {known.statistics.cost!r}"
            cause += f"; name the one to gate on, such as {example}"
        else:
            cause = f"{both}: the cost statistic of target {comparison.before.target!r} is not known"
            cause += f"; pass --target with a target's name or TOML file, or name one, such as {example}"
        if not comparison.regressions:
            raise PredrawError(cause)
        warnings.append(cause)
    if bool(comparison.before.loops) != bool(comparison.after.loops) and not comparison.roles.loops:
        warnings.append(f"{both}: only one says what loops the shaders have, so a change in those is not seen")
    if removed := comparison.removed:
        warnings.append(f"{counted(len(removed), 'shader')} not judged, being only in the first file: {_some(removed)}")
    if broken := comparison.never_compiled:
        warnings.append(f"{counted(len(broken), 'shader')} not judged, having compiled in neither: {_some(broken)}")
    return warnings


def _some(shaders: list[str]) -> str:
    return ", ".join(shaders[:3]) + (", ..." if len(shaders) > 3 else "")
