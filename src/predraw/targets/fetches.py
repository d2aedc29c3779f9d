"""The `[fetches]` table of a target file."""

from typing import NamedTuple


class FetchPrices(NamedTuple):
    """What combining changes in one statistic, in units of what a float addition adds to that statistic.

    These are the coefficients of a fit, so one can be negative: a broadcast frees a register, which can lower latency.
    """

    literal_fetch: float = 0.0
    """Saved for each fetch at a literal coordinate of a texel buffer or 1D image, which a driver may combine itself."""
    fetch: float = 0.0
    """Saved for each other fetch."""
    broadcast: float = 1.0
    """Paid for each component that is read from another lane."""
    chunk: float = 4.0
    """Paid for each combined fetch, with the arithmetic for an evenly spaced run of coordinates."""
    pick: float = 2.0
    """Paid for each number that a lane must select, where coordinates follow no pattern."""
    margin: float = 0.0
    """The saving that a shader must exceed: the most by which the fit flattered any shader that was measured."""


class PricesByGoal(NamedTuple):
    """One set of prices for each value of `--prefer`."""

    throughput: FetchPrices = FetchPrices()
    latency: FetchPrices = FetchPrices()
    size: FetchPrices = FetchPrices()


class FetchCosts(NamedTuple):
    """What the `fetches` pass weighs."""

    subgroup_size: int = 8
    """The smallest subgroup that the driver is expected to give a compute shader. A wrong value only costs speed."""
    subgroup: PricesByGoal = PricesByGoal()
    """For compute shaders."""
    quad: PricesByGoal = PricesByGoal()
    """For fragment shaders."""
    reported_size: int = 1
    """The device's `subgroupSize`, if that is larger. Full subgroups need an X size that is a multiple of it."""

    def check(self) -> None:
        for name, size in (("subgroup_size", self.subgroup_size), ("reported_size", self.reported_size)):
            if not 1 <= size <= 128 or size.bit_count() != 1:
                raise ValueError(f"{name} must be a power of two from 1 to 128, not {size}")
