"""One statistic's before/after scatter plot, as inline SVG."""

import html
import math
from collections.abc import Callable

from predraw.report.comparison import Statistic
from predraw.report.wording import number, transition
from predraw.support.text import printable

_SIDE = 220
_LEFT, _TOP, _RIGHT, _BOTTOM = 46, 8, 14, 34
_INSET = 8
# Shader sizes span several powers of ten, and on a linear axis all but the largest would share one corner.
_LINEAR_UP_TO = 100


def scatter_plot(statistic: Statistic) -> str:
    """Before runs right and after runs up, on one scale, so that unchanged shaders lie on the diagonal."""
    values = [value for change in statistic.changes for value in (change.before, change.after)]
    low, high = min(values), max(values)
    logarithmic = low >= 0 and high > _LINEAR_UP_TO and high > 10 * low
    if not logarithmic:
        low, high = min(low, 0), max(high, 1)
    offset = _scale(low, high, math.log1p if logarithmic else float)
    bottom, right = _TOP + _SIDE, _LEFT + _SIDE

    def x(value: float) -> str:
        return f"{_LEFT + offset(value):.1f}"

    def y(value: float) -> str:
        return f"{bottom - offset(value):.1f}"

    parts = [f'<rect class="frame" x="{_LEFT}" y="{_TOP}" width="{_SIDE}" height="{_SIDE}" rx="3"/>']
    for tick in _log_ticks(low, high) if logarithmic else _linear_ticks(low, high):
        parts += [
            f'<path class="grid" d="M{x(tick)} {_TOP}V{bottom}M{_LEFT} {y(tick)}H{right}"/>',
            f'<text x="{x(tick)}" y="{bottom + 13}">{_short(tick)}</text>',
            f'<text class="left" x="{_LEFT - 5}" y="{y(tick)}">{_short(tick)}</text>',
        ]
    scale = " (log)" if logarithmic else ""
    # Unchanged shaders are most of the points. One path of dots keeps the page small.
    same = sorted({change.before for change in statistic.changes if not change.difference})
    parts += [
        f'<path class="diagonal" d="M{_LEFT} {bottom}L{right} {_TOP}"/>',
        f'<text x="{_LEFT + _SIDE // 2}" y="{bottom + 28}">before{scale}</text>',
        f'<text transform="translate(10 {_TOP + _SIDE // 2}) rotate(-90)">after{scale}</text>',
        f'<path class="same" d="{"".join(dict.fromkeys(f"M{x(value)} {y(value)}h0" for value in same))}"/>',
    ]
    for side, changes in (("helped", statistic.helped), ("hurt", statistic.hurt)):
        parts.append(f'<g class="{side}">')
        for shader, before, after in reversed(changes):
            title = html.escape(f"{printable(shader)}\n{transition(before, after)}")
            parts.append(f'<circle cx="{x(before)}" cy="{y(after)}" r="3"><title>{title}</title></circle>')
        parts.append("</g>")
    label = html.escape(f"{printable(statistic.name)}, before and after")
    box = f"0 0 {right + _RIGHT} {bottom + _BOTTOM}"
    return f'<svg viewBox="{box}" role="img" aria-label="{label}">{"".join(parts)}</svg>'


def _scale(low: float, high: float, warp: Callable[[float], float]) -> Callable[[float], float]:
    start, length = warp(low), warp(high) - warp(low)
    return lambda value: _INSET + (_SIDE - 2 * _INSET) * (warp(value) - start) / length


def _log_ticks(low: float, high: float) -> list[float]:
    decades = int(math.log10(high))
    ticks = [0, *(10**power for power in range(1, decades + 1, decades // 7 + 1))]
    if high < 200 * low:
        ticks += [3 * tick for tick in ticks if tick]
    return [tick for tick in ticks if low <= tick <= high]


def _linear_ticks(low: float, high: float) -> list[float]:
    unit = 10 ** max(0, math.floor(math.log10((high - low) / 5)))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 5)
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _short(value: float) -> str:
    if abs(value) >= 10**12:
        return f"{value:.0e}"
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return number(value)
