"""The report as one HTML page that loads nothing. It is complete without scripts, which add sorting and filtering."""

import base64
import hashlib
import html
from collections.abc import Iterable, Sequence
from importlib import resources

from predraw.report.comparison import Change, Comparison, Statistic
from predraw.report.scatter import scatter_plot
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

_ASSETS = ("page.css", "page.js")


def render(comparison: Comparison) -> str:
    style, script = (resources.files("predraw.report").joinpath(name).read_text("utf-8") for name in _ASSETS)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    target, driver = map(_text, setting(comparison))
    sections = [_cards, _regressions, _totals, _most, _loops_and_widths, _plots, _shaders, _left_out]
    body = "\n".join(section(comparison) for section in sections)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Shader statistics for {target}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<h1>Shader statistics for {target}</h1>
<p class="note">Static estimates from {driver}, compared by predraw.</p>
{body}
<script type="module">{script}</script>
</body>
</html>
"""


def _cards(comparison: Comparison) -> str:
    gated = ", ".join(comparison.roles.gated)
    state = "hurt" if comparison.regressions else "helped" if comparison.has_cost else "same"
    cards = [
        _card("Gate", gate_finding(comparison).rstrip("."), f"checks {gated}" if gated else "", state),
        _card("Changed", str(len(comparison.affected)), f"of {counted(len(comparison.shared), 'shader')} in both runs"),
    ]
    cycles = [statistic for statistic in comparison.headline if statistic.name == comparison.roles.latency]
    for statistic in {shown.name: shown for shown in comparison.featured[:2] + cycles}.values():
        change = signed_percent(relative_change(statistic.before, statistic.after))
        detail = f"in total; geometric mean {geometric_mean(statistic)}"
        cards.append(_card(statistic.name, change, detail, statistic.direction(statistic.after - statistic.before)))
    for title, shaders in (("Loops changed", comparison.loop_changes), (WIDTH_LOST, comparison.lost_widths)):
        if shaders:
            cards.append(_card(title, str(len(shaders)), "listed below"))
    return f'<div class="cards">{"".join(cards)}</div>'


def _card(title: str, figure: str, detail: str, state: str = "") -> str:
    return f'<div class="card">{_text(title)}<b class="{state}">{_text(figure)}</b><small>{_text(detail)}</small></div>'


def _regressions(comparison: Comparison) -> str:
    rows = [_row(_name(failure.shader), _prose("; ".join(failure.reasons))) for failure in comparison.regressions]
    return "<h2>Regressions</h2>" + _table("regressions", ["Shader", "Why"], rows) if rows else ""


def _totals(comparison: Comparison) -> str:
    rows = []
    for statistic in comparison.changed or comparison.by_importance:
        mean = (statistic.geometric_mean or 1) - 1
        rows.append(
            _row(
                f"<td>{_title(statistic)}</td>",
                *_before_and_after(statistic, statistic.before, statistic.after),
                _cell(geometric_mean(statistic), mean, statistic.direction(mean)),
                _cell(str(len(statistic.helped)), len(statistic.helped), "helped" if statistic.helped else "same"),
                _cell(str(len(statistic.hurt)), len(statistic.hurt), "hurt" if statistic.hurt else "same"),
            )
        )
    titles = ["Statistic", "Before", "After", "Change", "Geometric mean", "Helped", "Hurt"]
    unchanged = ", ".join(statistic.name for statistic in comparison.unchanged) if comparison.changed else ""
    note = f'<p class="note">Unchanged: {_text(unchanged)}.</p>' if unchanged else ""
    return "<h2>Totals</h2>" + _table("totals", titles, rows) + note


def _most(comparison: Comparison) -> str:
    def side(direction: str, statistic: Statistic) -> str:
        changes = statistic.helped if direction == "helped" else statistic.hurt
        titles = ["Shader", "Before", "After", "Change"]
        rows = [[_name(shader), *_before_and_after(statistic, old, new)] for shader, old, new in changes[:MOST]]
        if any(besides := [beside_the_cost(comparison, change.shader) for change in changes[:MOST]]):
            titles.append("Also")
            rows = [[*row, _prose(beside)] for row, beside in zip(rows, besides, strict=True)]
        table = _table("most", titles, (_row(*row) for row in rows)) if rows else '<p class="note">None.</p>'
        return f"<div><h2>Most {direction} in {_text(statistic.name)}</h2>{table}</div>"

    return "".join(
        f'<div class="pair">{side("helped", statistic)}{side("hurt", statistic)}</div>'
        for statistic in comparison.featured
    )


def _loops_and_widths(comparison: Comparison) -> str:
    loops = [_row(_name(name), _prose(describe_loop_change(comparison, name))) for name in comparison.loop_changes]
    widths = [_row(_name(name), _prose(", ".join(lost))) for name, lost in comparison.lost_widths.items()]
    sections = ((LOOPS_CHANGED, "loops", loops), (WIDTH_LOST, "widths", widths))
    return "".join(f"<h2>{title}</h2>{_table(kind, ['Shader', 'Why'], rows)}" for title, kind, rows in sections if rows)


def _plots(comparison: Comparison) -> str:
    def grid(statistics: Iterable[Statistic]) -> str:
        figures = (
            f"<figure><figcaption>{_title(statistic)}</figcaption>{scatter_plot(statistic)}</figure>"
            for statistic in statistics
            if statistic.changes
        )
        return f'<div class="plots">{"".join(figures)}</div>'

    unchanged = comparison.unchanged
    folded = f"<details><summary>{counted(len(unchanged), 'unchanged statistic')}</summary>{grid(unchanged)}</details>"
    return (
        '<h2>Before and after</h2><p class="note">Each point is a shader: <span class="helped">● helped</span>,'
        ' <span class="hurt">● hurt</span> or <span class="same">● unchanged</span>.'
        " Click a coloured one to find it in the table below.</p>"
        f"{grid(comparison.changed)}{folded if unchanged else ''}"
    )


def _shaders(comparison: Comparison) -> str:
    columns = comparison.changed or comparison.by_importance
    cells = [{change.shader: _shader_cell(statistic, change) for change in statistic.changes} for statistic in columns]
    moved = (change.shader for statistic in columns for change in statistic.hurt + statistic.helped)
    rows = (
        _row(_name(shader), *(column.get(shader, "<td></td>") for column in cells))
        for shader in dict.fromkeys([*moved, *comparison.shared])
    )
    return f"""<h2>Shaders</h2>
<div id="controls" hidden>
<input id="filter" type="search" placeholder="Filter by name" aria-label="Filter by name">
<label><input id="only-changed" type="checkbox"> Only changed</label>
<label>Sort columns by <select id="order"><option value="change">change</option>
<option value="value">value after</option></select></label>
<span id="shown" class="note" role="status"></span>
</div>
{_table("shaders", ["Shader", *(statistic.name for statistic in columns)], rows)}"""


def _shader_cell(statistic: Statistic, change: Change) -> str:
    if not change.difference:
        return f"<td>{number(change.after)}</td>"
    return (
        f'<td class="{statistic.direction(change.difference)}" data-key="{_key(change.relative)}"'
        f' data-value="{change.after}">{signed_percent(change.relative)}'
        f"<small>{number(change.before)} → {number(change.after)}</small></td>"
    )


def _left_out(comparison: Comparison) -> str:
    notes = dict.fromkeys(comparison.lost, "removed") | dict.fromkeys(comparison.gained, "new")
    notes |= {shader: f"does not compile: {reason}" for shader, reason in comparison.after.failed.items()}
    rows = [_row(_name(shader), _prose(notes[shader])) for shader in sorted(notes)]
    return "<h2>Not compared</h2>" + _table("left-out", ["Shader", "Why"], rows) if rows else ""


def _before_and_after(statistic: Statistic, before: float, after: float) -> list[str]:
    share = relative_change(before, after)
    change = _cell(signed_percent(share), share, statistic.direction(after - before))
    return [_cell(number(before), before), _cell(number(after), after), change]


def _table(kind: str, titles: Sequence[str], rows: Iterable[str]) -> str:
    head = "".join(f'<th scope="col"><button type="button">{_text(title)}</button></th>' for title in titles)
    return (
        f'<div class="scroll {kind}"><table><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table></div>'
    )


def _row(*cells: str) -> str:
    return f"<tr>{''.join(cells)}</tr>\n"


def _cell(figure: str, key: float, state: str = "") -> str:
    return f'<td class="{state}" data-key="{_key(key)}">{figure}</td>'


def _key(value: float) -> str:
    """A number as JavaScript reads it."""
    return f"{value:.12g}".replace("inf", "Infinity")


def _name(shader: str) -> str:
    return f'<td class="name">{_text(shader)}</td>'


def _prose(text: str) -> str:
    return f'<td class="prose">{_text(text)}</td>'


def _title(statistic: Statistic) -> str:
    return _text(statistic.name) + (" <small>more is better</small>" if statistic.more_is_better else "")


def _text(text: str) -> str:
    return html.escape(printable(text))
