"""The report as a comment on a pull request. Its lists are cut short, since GitHub takes 65,536 characters."""

import re
from collections.abc import Iterable, Mapping, Sequence

from predraw.report.comparison import Change, Comparison, Statistic
from predraw.report.summary import (
    LOOPS_CHANGED,
    MOST,
    WIDTH_LOST,
    beside_the_cost,
    describe_loop_change,
    gate_finding,
    geometric_mean,
    setting,
)
from predraw.report.wording import number, relative_change, signed_percent
from predraw.support.text import counted, printable

_LONGEST_LIST = 20
_LONGEST_TEXT = 300
# What starts inline markup, a table cell, a link, an emoji or mathematics. `_` inside a word starts nothing.
_MARKUP = re.compile(r"[&<>\\|`*\[\]~$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\\": "&#92;"}


def render(comparison: Comparison) -> str:
    target, driver = setting(comparison)
    gated = ", ".join(map(_text, comparison.roles.gated))
    blocks = [
        f"### Shader statistics for {_code(target)}",
        f"**{gate_finding(comparison)}** {len(comparison.affected)} of {counted(len(comparison.shared), 'shader')}"
        f" changed. Compiled by {_code(driver)}." + (f" The gate checks {gated}." if gated else ""),
        _totals(comparison),
        *_notes("Regressions", {failure.shader: "; ".join(failure.reasons) for failure in comparison.regressions}),
    ]
    for statistic in comparison.featured:
        blocks += _most(comparison, "helped", statistic, statistic.helped)
        blocks += _most(comparison, "hurt", statistic, statistic.hurt)
    blocks += _notes(LOOPS_CHANGED, {name: describe_loop_change(comparison, name) for name in comparison.loop_changes})
    blocks += _notes(WIDTH_LOST, {name: ", ".join(widths) for name, widths in comparison.lost_widths.items()})
    blocks += _names("Removed", comparison.removed)
    blocks += _names("New", comparison.gained)
    blocks += _names("Not compiled", comparison.never_compiled)
    return "\n\n".join(blocks) + "\n"


def _totals(comparison: Comparison) -> str:
    rows = [
        [
            _text(statistic.name) + (" (more is better)" if statistic.more_is_better else ""),
            *_before_and_after(statistic.before, statistic.after),
            geometric_mean(statistic),
            str(len(statistic.helped)),
            str(len(statistic.hurt)),
        ]
        for statistic in comparison.by_importance
        if statistic.affected or (statistic.changes and statistic.name in comparison.roles.headline)
    ]
    titles = ["Statistic", "Before", "After", "Change", "Geometric mean", "Helped", "Hurt"]
    return _table(titles, rows) if rows else "No statistic changed, so every geometric mean is 0.00%."


def _notes(title: str, notes: Mapping[str, str]) -> list[str]:
    rows = [[_code(shader), _code(notes[shader])] for shader in list(notes)[:_LONGEST_LIST]]
    if not rows:
        return []
    return [f"#### {title}", _table(["Shader", "Why"], rows, align="---"), *_remainder(len(notes))]


def _most(comparison: Comparison, side: str, statistic: Statistic, changes: list[Change]) -> list[str]:
    titles = ["Shader", "Before", "After", "Change"]
    rows = [[_code(shader), *_before_and_after(before, after)] for shader, before, after in changes[:MOST]]
    if any(besides := [beside_the_cost(comparison, change.shader) for change in changes[:MOST]]):
        titles.append("Also")
        rows = [[*row, _text(beside)] for row, beside in zip(rows, besides, strict=True)]
    return [f"#### Most {side} in {_text(statistic.name)}", _table(titles, rows)] if rows else []


def _names(title: str, shaders: Sequence[str]) -> list[str]:
    if not shaders:
        return []
    return [
        f"<details><summary>{title}: {counted(len(shaders), 'shader')}</summary>",
        "\n".join(f"- {_code(shader)}" for shader in shaders[:_LONGEST_LIST]),
        *_remainder(len(shaders)),
        "</details>",
    ]


def _remainder(total: int) -> list[str]:
    return [f"And {total - _LONGEST_LIST} more."] if total > _LONGEST_LIST else []


def _before_and_after(before: float, after: float) -> list[str]:
    return [number(before), number(after), signed_percent(relative_change(before, after))]


def _table(titles: list[str], rows: Iterable[list[str]], align: str = "--:") -> str:
    rule = ["---"] + [align] * (len(titles) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (titles, rule, *rows))


def _text(text: str) -> str:
    text = printable(text)
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]}…{text[-_LONGEST_TEXT // 2 :]}"
    return _MARKUP.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)


def _code(text: str) -> str:
    # Outside <code>, GitHub turns `@name` into a mention and `#12` into a link. Backticks cannot hold every name.
    return f"<code>{_text(text)}</code>"
