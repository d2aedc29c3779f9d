"""Whether a shader's loops changed, which makes its length say nothing about its time, and whether it runs more."""

from itertools import accumulate, zip_longest
from typing import Annotated, NamedTuple

from predraw.report.wording import number
from predraw.support.schema import Check

_COUNT = Check("a number from 0 to 1e300", lambda value: isinstance(value, int | float) and 0 <= value <= 1e300)
_TRIP_COST = 3
"""The step, the test and the branch, which unrolling removes."""


class Loops(NamedTuple):
    """What is known of one shader's loops.

    `work` and `trips` are for one invocation that takes every branch, and are empty if they are not known. Element n
    is for the code inside n loops whose counts only the data decide, and takes each of those to run once.
    """

    machine: Annotated[float, _COUNT] | None = None
    """How many loops the driver left."""
    work: tuple[Annotated[float, _COUNT], ...] = ()
    """The SPIR-V's operations, in float additions."""
    trips: tuple[Annotated[float, _COUNT], ...] = ()
    """Of all the SPIR-V's loops together."""


class LoopChange(NamedTuple):
    before: Loops
    after: Loops

    @property
    def is_counted(self) -> bool:
        return self.before.machine is not None and self.after.machine is not None

    @property
    def has_work(self) -> bool:
        return bool(self.before.work and self.after.work)

    @property
    def is_change(self) -> bool:
        """Equal numbers of loops are not enough: a loop that stays rolled is as short for any number of trips."""
        before, after = self
        if not self.is_counted:
            return self.has_work and (before.trips != after.trips and any(before.trips + after.trips))
        has_more_trips = self.has_work and not _is_at_most(after.trips, before.trips)
        return before.machine != after.machine or (after.machine != 0 and has_more_trips)

    @property
    def is_rolled(self) -> bool:
        """Whether the driver may have left a loop that it unrolled before."""
        return not self.is_counted or (self.after.machine or 0) > (self.before.machine or 0)

    @property
    def runs_no_more(self) -> bool:
        """Whether the work shows that. Which loops were rolled is not known, so then every trip is charged for."""
        charge = _TRIP_COST * self.is_rolled
        pairs = zip_longest(self.after.work, self.after.trips, fillvalue=0.0)
        return self.has_work and _is_at_most(tuple(work + charge * trips for work, trips in pairs), self.before.work)

    def __str__(self) -> str:
        before, after = self
        parts = [f"loops {number(before.machine or 0)} -> {number(after.machine or 0)}"] if self.is_counted else []
        if self.has_work:
            parts.append(f"executed work {_polynomial(before.work)} -> {_polynomial(after.work)}")
        return ", ".join(parts)


def _is_at_most(first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    """For any counts of the unknown loops from 1 up, so that work may move out of such a loop but not into one."""
    differences = [left - right for left, right in zip_longest(first, second, fillvalue=0.0)]
    return all(total <= 0 for total in accumulate(reversed(differences)))


def _polynomial(terms: tuple[float, ...]) -> str:
    """Such as `40 + 12n + 3n^2`, where n is a count that is not known."""
    powers = ("", "n", *(f"n^{power}" for power in range(2, len(terms))))
    return " + ".join(f"{term:.0f}{power}" for term, power in zip(terms, powers, strict=False) if term) or "0"
