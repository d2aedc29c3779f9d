"""Draws the whole corpus's change on each target as an SVG bar chart."""

import math
from collections.abc import Mapping
from html import escape

_BARS = {"spirv-opt -O": "#9aa0a6", "drop-in": "#e69f00", "storage": "#56b4e9", "tuned": "#0072b2"}
_LABELS = {"drop-in": "predraw", "storage": "predraw --bind", "tuned": "predraw --bind --tune"}
_WIDTH, _LEFT, _TOP, _BAR, _GAP = 760, 120, 70, 9, 12


def chart(changes: Mapping[str, Mapping[str, float]]) -> str:
    """`changes` has a percentage for each target and mode. Gains point to the right."""
    modes = [mode for mode in _BARS if all(mode in each for each in changes.values())]
    gains = [-each[mode] for each in changes.values() for mode in modes]
    low, high = math.floor(min(0, *gains)), math.ceil(max(1, *gains))
    scale = (_WIDTH - _LEFT - 60) / (high - low)
    zero, row = _LEFT - low * scale, len(modes) * _BAR + _GAP
    height = _TOP + row * len(changes)
    parts = [_text(12, 24, "Change in each compiler's static cost estimate, as a geometric mean over the corpus", 15)]
    for at, mode in enumerate(modes):
        parts.append(f'<rect x="{12 + 150 * at}" y="39" width="10" height="10" fill="{_BARS[mode]}"/>')
        parts.append(_text(27 + 150 * at, 48, _LABELS.get(mode, mode), 12))
    for line, (target, each) in enumerate(changes.items()):
        parts.append(_text(12, _TOP + line * row + (row - _GAP) / 2 + 4, target, 13))
        for at, mode in enumerate(modes):
            y, length = _TOP + line * row + at * _BAR, -each[mode] * scale
            size = f'width="{abs(length):.1f}" height="{_BAR - 1}"'
            parts.append(f'<rect x="{zero + min(length, 0):.1f}" y="{y}" {size} fill="{_BARS[mode]}"/>')
            parts.append(_text(zero + max(length, 0) + 4, y + _BAR - 1, f"{each[mode]:+.1f}%", 9))
    parts.append(f'<path d="M{zero:.1f} {_TOP - 4}V{height - _GAP + 4}" stroke="#444"/>')
    frame = f'viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" font-family="sans-serif"'
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', background, *parts, "</svg>\n"])


def _text(x: float, y: float, content: str, size: int) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}">{escape(content)}</text>'
