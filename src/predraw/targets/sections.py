"""The layout of a target file. Each class is a TOML table, and each field a key with its default.

To add a table, add a class and give `Target` a field of it. A class may refuse values by raising `ValueError` in
`check`. Fields can be `bool`, `int`, `float`, `str`, `tuple[T, ...]`, `Mapping[str, T]` or another class.
They are named tuples, since dataclasses would add a tenth to the time of `opt` on one file.
"""

from collections.abc import Mapping
from typing import NamedTuple

from predraw.targets.costs import Costs
from predraw.targets.fetches import FetchCosts
from predraw.targets.specialize import SpecializeCosts
from predraw.targets.tables import TableCosts
from predraw.targets.uniforms import PreambleCosts, PromoteCosts


class Driver(NamedTuple):
    """Which of Mesa's drivers compiles for this GPU, and how it is told that the GPU is there."""

    icd: str = ""
    """As in `radeon_icd.json`. Empty for a target that is no single GPU."""
    shim: str = ""
    """As in `libamdgpu_noop_drm_shim.so`. Empty for a driver that finds real hardware."""
    environment: Mapping[str, str] = {}

    def __hash__(self) -> int:
        return hash((self.icd, self.shim))

    def check(self) -> None:
        for name, value in self.environment.items():
            if not name or "=" in name or "\0" in name + value:
                raise ValueError(f"{name!r} = {value!r} cannot be an environment variable")


class Statistics(NamedTuple):
    """What the driver's statistics mean, by the driver's own names. An empty name means that it has none such."""

    cost: str = ""
    """The best single estimate of the time that a shader takes."""
    latency: str = ""
    size: str = ""
    registers: tuple[str, ...] = ()
    spills: tuple[str, ...] = ()
    """Spills, fills and scratch memory."""
    occupancy: tuple[str, ...] = ()
    more_is_better: tuple[str, ...] = ()
    hashes: tuple[str, ...] = ()
    """Numbers that identify a shader and measure nothing."""
    loops: str = ""
    watch: tuple[str, ...] = ()
    """Others that are worth a column in a table."""


class Target(NamedTuple):
    """A GPU, or `generic`. `name` and `digest` come from the loader, and the rest from the file."""

    name: str
    digest: str
    """A hash of every value in effect, inherited ones and defaults included."""
    description: str = ""
    driver: Driver = Driver()
    statistics: Statistics = Statistics()
    costs: Costs = Costs()
    """For operands that differ between lanes."""
    uniform_costs: Costs = Costs()
    """For operands that are the same for the whole draw, which a scalar unit or the driver's preamble may handle."""
    tables: TableCosts = TableCosts()
    preamble: PreambleCosts = PreambleCosts()
    promote: PromoteCosts = PromoteCosts()
    fetches: FetchCosts = FetchCosts()
    specialize: SpecializeCosts = SpecializeCosts()
