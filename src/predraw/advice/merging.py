"""Makes one finding of those that several shaders have, from a shared include or as permutations, and ranks all."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from predraw.advice.adviser import StageAdvice
from predraw.advice.findings import Finding

_OF_THE_TIME = 1 / 20
"""A program spreads its time over many shaders, so in a capture this part of the least share is enough."""


class ShaderAdvice(NamedTuple):
    label: str
    advice: StageAdvice
    time: float | None = None
    """Its share of a capture's time."""


def merge(shaders: Iterable[ShaderAdvice], min_share: float) -> tuple[list[Finding], list[float]]:
    """The findings, and the shares of the small ones: of their shader, or of a capture's time.

    Each finding has the figures of the shader that it is the largest share of. Savings in a capture's time add up.
    """
    groups: dict[object, list[Finding]] = {}
    small: list[float] = []
    is_timed = False
    for label, advice, time in shaders:
        is_timed = time is not None
        small += (share * (1 if time is None else time) for share in advice.small)
        for finding, _ in advice.listed:
            saving = finding.saving if time is None else 100 * time * finding.share
            file = _as_given(finding.file, label)
            groups.setdefault(_identity(finding), []).append(
                finding._replace(file=file, saving=saving, shaders=(label,))
            )
    merged = []
    for group in groups.values():
        # A gate must see the shader that is hurt the most.
        worst = max(group, key=lambda finding: finding.share)
        saving = round(sum(finding.saving for finding in group), 4) if is_timed else worst.saving
        if is_timed and saving / 100 < min_share * _OF_THE_TIME:
            small.append(saving / 100)
            continue
        labels = dict.fromkeys(finding.shaders[0] for finding in (worst, *group))
        merged.append(worst._replace(saving=saving, shaders=tuple(labels)))
    return sorted(merged, key=lambda finding: (-finding.saving, -finding.share)), small


def _as_given(file: str, label: str) -> str:
    """Some compilers make every path absolute."""
    if not file or os.path.realpath(file) == os.path.realpath(label):
        return label
    is_below = os.path.isabs(file) and not os.path.isabs(label) and Path(file).is_relative_to(Path.cwd())
    return os.path.relpath(file) if is_below else os.path.normpath(file)


def _identity(finding: Finding) -> object:
    """Without a source file, what is spelled alike is taken to be the same."""
    if not finding.file:
        return finding.kind, finding.sentence
    return finding.kind, os.path.realpath(finding.file), finding.line, finding.column, finding.expression
