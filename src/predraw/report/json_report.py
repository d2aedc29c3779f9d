"""The report for other programs."""

import json

from predraw.report.comparison import Change, Comparison
from predraw.report.summary import MOST, setting

FORMAT = 1


def render(comparison: Comparison) -> str:
    statistics = comparison.statistics
    target, driver = setting(comparison)
    document: dict[str, object] = {
        "format": FORMAT,
        "target": target,
        "driver": driver,
        "shaders": {
            "shared": len(comparison.shared),
            "affected": len(comparison.affected),
            "lost": comparison.lost,
            "gained": comparison.gained,
        },
        "statistics": {
            name: {
                "before": statistic.before,
                "after": statistic.after,
                "helped": len(statistic.helped),
                "hurt": len(statistic.hurt),
            }
            for name, statistic in statistics.items()
        },
        "geometric_mean": {name: _rounded(statistic.geometric_mean) for name, statistic in statistics.items()},
        "most_helped": {name: _most(statistic.helped) for name, statistic in statistics.items() if statistic.helped},
        "most_hurt": {name: _most(statistic.hurt) for name, statistic in statistics.items() if statistic.hurt},
        "gate": {
            "costs": comparison.roles.costs,
            "spills": comparison.roles.spills,
            "tolerance": comparison.tolerance,
            "hurt": {regression.shader: regression.reasons for regression in comparison.regressions},
        },
    }
    loops = {
        shader: {
            "before": change.before._asdict(),
            "after": change.after._asdict(),
            "runs_no_more": comparison.is_shown_harmless(shader),
        }
        for shader, change in comparison.loop_changes.items()
    }
    optional = {"latency": comparison.roles.latency, "loops_changed": loops, "lost_widths": comparison.lost_widths}
    return json.dumps(document | {key: value for key, value in optional.items() if value}, indent=2) + "\n"


def _rounded(ratio: float | None) -> float | None:
    # The last digits of a logarithm differ between C libraries.
    return None if ratio is None else round(ratio, 9)


def _most(changes: list[Change]) -> list[dict[str, object]]:
    return [change._asdict() for change in changes[:MOST]]
