"""Whether one shader got worse. The gate of `report` and the choice of `opt --tune` both rest on this."""

import re
from collections.abc import Container, Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from predraw.report.loops import LoopChange
from predraw.report.roles import Roles, executable_of
from predraw.report.wording import transition

_WIDTH = re.compile(r"SIMD\d+")
# A compute shader has one executable, so its width shows only in these. A narrower one has fewer instructions.
_WIDTH_STATISTICS = ("SIMD width", "Max dispatch width")


class Harm(NamedTuple):
    statistic: str | None
    """None when a whole executable was lost."""
    description: str


def find_harm(
    before: Mapping[str, float],
    after: Mapping[str, float],
    statistics: Iterable[str],
    *,
    more_is_better: Container[str] = (),
    tolerance: float = 0,
) -> list[Harm]:
    """How a shader was hurt: by any of `statistics` getting worse by over `tolerance` percent, or by a lost SIMD width.

    No tolerance covers a rise from 0, such as a first spill.
    """
    # Decimal arithmetic, so that a change of exactly the tolerance passes.
    allowed = Fraction(str(tolerance)) / 100
    harms = []
    for name in statistics:
        if name not in before:
            continue
        if name not in after:
            harms.append(Harm(name, f"{name} is no longer reported"))
            continue
        old, new = before[name], after[name]
        worse_by = old - new if name in more_is_better else new - old
        if worse_by > 0 and worse_by > allowed * abs(Fraction(old)):
            harms.append(Harm(name, f"{name} {transition(old, new)}"))
    return harms + [Harm(None, f"lost {width}") for width in lost_widths(before, after)]


def is_shown_harmless(
    change: LoopChange, before: Mapping[str, float], after: Mapping[str, float], roles: Roles
) -> bool:
    """Whether a shader whose loops changed runs no more than it did.

    A rolled loop also loses what its copies folded, which only the driver sees. So none of its estimates may rise.
    """
    rose = (after[name] > before[name] for name in roles.headline if name in before and name in after)
    return change.runs_no_more and not (change.is_rolled and any(rose))


def lost_widths(before: Mapping[str, float], after: Mapping[str, float]) -> list[str]:
    kept = _widths(after)
    lost = [width for width in _widths(before) if width not in kept]
    narrowed = (name for name in _WIDTH_STATISTICS if name in before and after.get(name, before[name]) < before[name])
    return list(dict.fromkeys([*lost, *(f"SIMD{before[name]}" for name in narrowed)]))


def _widths(statistics: Mapping[str, float]) -> list[str]:
    executables = dict.fromkeys(map(executable_of, statistics))
    return [match[0] for match in map(_WIDTH.match, executables) if match]
