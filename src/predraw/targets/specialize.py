"""The `[specialize]` table of a target file. Prices are in the units of `[costs]`."""

from typing import NamedTuple


class SpecializeCosts(NamedTuple):
    """What the `specialize` pass weighs."""

    load: float = 0.25
    """For reading one word of a uniform block."""
    test: float = 1.0
    """For comparing one word in a guard, on top of reading it."""
    branch: float = 2.0
    """For a branch on a uniform, the guard's included."""
    size: float = 0.002
    """For each operation that a guard duplicates, which has to be compiled and kept."""
    untaken: float = 0.02
    """The part of its price that code counts for if the known values skip it, as it only takes up room."""
    min_saving: float = 0.02
    """The least share of a shader's cost that is worth a guard."""
    min_variant_saving: float = 0.001
    """The same for a pipeline that is picked by its push constants, whose test costs the device nothing."""
    max_loss: float = 0.03
    """The most that a guard which fails may cost, as a share of the shader's cost."""
    unroll_size: int = 8192
    """The most scalar operations that unrolling may make, where it shows further known values."""

    def check(self) -> None:
        if negative := [name for name, value in self._asdict().items() if value < 0]:
            raise ValueError(f"{negative[0]} must not be negative")
