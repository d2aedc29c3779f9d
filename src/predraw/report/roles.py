"""What each statistic means: which is the cost, which are hashes, and where more is better.

A target file says so for its driver. Statistics files also come from real GPUs and from users' own scripts, so the
names that all drivers share are understood without one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from predraw.targets import Target

_MORE_IS_BETTER = re.compile(
    r"threads|thread count|waves|warps|subgroups per|occupancy|(dispatch|SIMD) width", re.IGNORECASE
)
_HASH = re.compile(r"hash$", re.IGNORECASE)
_INPUT_HASH = re.compile(r"(source|pipeline) hash$", re.IGNORECASE)
_LOOPS = re.compile(r"loops|loop count", re.IGNORECASE)
_LATENCY = re.compile(r"latency|cycles|(static )?cycle count", re.IGNORECASE)
_SPILL_OR_FILL = re.compile(r"spill|\bfills?\b", re.IGNORECASE)
_SCRATCH = re.compile(r"scratch", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """The roles of the statistics that a pair of files holds. Every name here is one of theirs."""

    costs: tuple[str, ...]
    """The target's cost statistic, or what the user named in its place. Empty when neither is known."""
    spills: tuple[str, ...]
    """Spills, fills and scratch."""
    more_is_better: frozenset[str]
    hashes: frozenset[str]
    loops: str | None
    latency: str | None = None
    """The driver's estimate in cycles, which is shown beside the cost."""

    @property
    def headline(self) -> tuple[str, ...]:
        """The costs, and the estimate in cycles."""
        return tuple(dict.fromkeys([*self.costs, *filter(None, [self.latency])]))

    @property
    def gated(self) -> tuple[str, ...]:
        """The statistics that may not get worse."""
        return tuple(dict.fromkeys(self.costs + self.spills))


def assign_roles(names: Sequence[str], target: Target | None, costs: Sequence[str] = ()) -> Roles:
    """Give the statistics in `names` their roles. `costs` replaces the target's cost statistic."""
    known = target.statistics if target else None
    more_is_better = (*known.more_is_better, *known.occupancy) if known else ()
    hashes = known.hashes if known else ()
    own = [name for name in names if not executable_of(name)]
    spills = [name for name in own if known and name in known.spills]
    loops = [name for name in own if known and name == known.loops] or list(filter(_LOOPS.fullmatch, own))
    latency = [name for name in own if known and name == known.latency] or list(filter(_LATENCY.fullmatch, own))
    return Roles(
        costs=tuple(name for name in costs or ([known.cost] if known else []) if name in names),
        spills=tuple(spills or (name for name in own if is_spill_or_fill(name) or _SCRATCH.search(name))),
        more_is_better=frozenset(
            name for name in names if _unprefixed(name) in more_is_better or _MORE_IS_BETTER.search(name)
        ),
        hashes=frozenset(name for name in names if _unprefixed(name) in hashes or _HASH.search(name)),
        loops=loops[0] if loops else None,
        latency=latency[0] if latency else None,
    )


def is_spill_or_fill(name: str) -> bool:
    return bool(_SPILL_OR_FILL.search(name))


def hashes_the_input(name: str) -> bool:
    """Such a hash changes with any edit to the SPIR-V, even one that leaves the machine code as it was."""
    return bool(_INPUT_HASH.search(name))


def executable_of(name: str) -> str:
    """`SIMD16` for `SIMD16: Instructions`, and nothing for a statistic of the shader's first executable."""
    return name.rpartition(": ")[0]


def _unprefixed(name: str) -> str:
    return name.rpartition(": ")[2]
