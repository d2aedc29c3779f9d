"""Draws measured time ratios as an SVG chart, with a row for each set and a dot for each shader."""

import math
from collections.abc import Mapping
from html import escape

_WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 760, 110, 24, 40, 40
_TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)
_GOLDEN = 0.618034
"""Its multiples spread the dots evenly over a row's height."""


def chart(ratios: Mapping[str, float], device: str) -> str:
    """A shader's set is the first folder of its name."""
    sets = sorted({name.partition("/")[0] for name in ratios})
    low, high = math.log(min([0.5, *ratios.values()])), math.log(max([2, *ratios.values()]))
    bottom = _TOP + _ROW * len(sets)

    def x_of(ratio: float) -> float:
        return _LEFT + (math.log(ratio) - low) / (high - low) * (_WIDTH - _LEFT - _RIGHT)

    parts = [_text(12, 24, f"Time after over time before, on {device}. Each dot is a shader that changed.", 15)]
    for tick in (tick for tick in _TICKS if low <= math.log(tick) <= high):
        parts.append(f'<path d="M{x_of(tick):.0f} {_TOP}V{bottom}" stroke="{"#444" if tick == 1 else "#ddd"}"/>')
        parts.append(_text(x_of(tick) - 3 * len(f"{tick:g}"), bottom + 16, f"{tick:g}", 12))
    parts += [_text(12, _TOP + _ROW * (row + 0.6), name, 13) for row, name in enumerate(sets)]
    parts.append('<g fill="#0072b2" fill-opacity="0.55">')
    for index, (name, ratio) in enumerate(sorted(ratios.items())):
        y = _TOP + _ROW * (sets.index(name.partition("/")[0]) + 0.2 + 0.6 * (index * _GOLDEN % 1))
        parts.append(f'<circle cx="{x_of(ratio):.0f}" cy="{y:.0f}" r="3"/>')
    frame = f'viewBox="0 0 {_WIDTH} {bottom + 26}" width="{_WIDTH}" font-family="sans-serif"'
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', background, *parts, "</g></svg>\n"])


def _text(x: float, y: float, content: str, size: int) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size}">{escape(content)}</text>'
