"""The `[fetches]` table of a target file."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class FetchPrices:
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


@dataclass(frozen=True)
class PricesByGoal:
    """One set of prices for each value of `--prefer`."""

    throughput: FetchPrices = field(default_factory=FetchPrices)
    latency: FetchPrices = field(default_factory=FetchPrices)
    size: FetchPrices = field(default_factory=FetchPrices)


@dataclass(frozen=True)
class FetchCosts:
    """What the `fetches` pass weighs."""

    subgroup_size: int = 8
    """The smallest subgroup that the driver is expected to give a compute shader. A wrong value only costs speed."""
    subgroup: PricesByGoal = field(default_factory=PricesByGoal)
    """For compute shaders."""
    quad: PricesByGoal = field(default_factory=PricesByGoal)
    """For fragment shaders."""

    def __post_init__(self) -> None:
        if not 1 <= self.subgroup_size <= 128 or self.subgroup_size.bit_count() != 1:
            raise ValueError(f"subgroup_size must be a power of two from 1 to 128, not {self.subgroup_size}")
