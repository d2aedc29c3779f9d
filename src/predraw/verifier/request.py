"""What a verification is asked, and what it answers. All of it pickles, and none of it needs NumPy or Vulkan."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from predraw.host.manifest import AssumedValue, Manifest
from predraw.spirv.interface import Place
from predraw.support.errors import PredrawError
from predraw.support.text import counted
from predraw.verifier.addresses import ADDRESSED

PUSH: Place = (-1, 0)
"""Stands for the push constants, wherever a set and a binding name a buffer."""
DEFAULT_INPUT_SETS = 24
Outcome = Literal["equal", "differs", "inconclusive"]


class InputSettings(NamedTuple):
    """All that decides the original's inputs."""

    device: str
    seed: int
    input_sets: int
    buffers: Mapping[Place, bytes]
    groups: tuple[int, int, int] | None
    specialization: Mapping[int | str, bool | int | float]
    earlier: tuple[bytes, ...] = ()
    """The stages that run before the original, which is then a fragment shader, from the vertex shader on."""
    views: int = 2
    draws: int = 7
    instances: int = 1 << 10
    """`gl_ViewIndex`, `gl_DrawID` and `gl_InstanceIndex` stay below these."""
    assumed: tuple[AssumedValue, ...] = ()


class Package(NamedTuple):
    """An optimized module with what an application gets beside it."""

    spirv: bytes
    manifest: Manifest | None
    files: Mapping[str, bytes]
    """The manifest's side files, by the names that it gives them."""
    preamble: str | None
    """The form to run: `spirv`, `c`, `bytecode`, or None where nothing was hoisted."""
    library: str | None = None
    """The path of the compiled `c` form, or of the interpreter."""
    earlier: tuple[bytes, ...] = ()
    """The optimized forms of `InputSettings.earlier`."""


class Inconclusive(PredrawError):
    """The shaders cannot be compared. The message says why."""


class InterfaceMismatch(PredrawError):
    """An application could not use one module in place of the other."""


class VaryingMismatch(InterfaceMismatch):
    """What passes between two stages differs, which is no fault if both stages were changed to suit."""


@dataclass(frozen=True)
class Difference:
    """One value that the two shaders disagree on."""

    output: str
    invocation: str | None
    """Which vertex, pixel or compute invocation wrote it. None if that could not be traced."""
    original: int | float | None
    optimized: int | float | None
    """None where the shader wrote nothing."""
    count: int
    """How many values differ on the same inputs."""
    seed: int
    inputs: str
    """The dispatch size, and the specialization constants that are not at their defaults."""


@dataclass(frozen=True)
class Timing:
    """Medians in seconds, and the ratio of optimized to original with its 95% confidence interval."""

    original: float
    optimized: float
    """With the preamble."""
    preamble: float
    ratio: float
    """Without the preamble, whose share depends on the size of the draw."""
    interval: tuple[float, float]
    runs: int
    workload: str
    empty: float = 0.0
    """The same workload with a shader that does nothing."""
    is_conclusive: bool = True
    """False if both shaders are near `empty`, so that something else bounds the time."""
    invocations: int = 0
    """In the workload."""
    break_even: int | None = None
    """From how many invocations a draw saves more than the preamble takes. None unless the interval is below 1."""

    def describe(self) -> str:
        low, high = self.interval
        original, optimized, preamble, empty = (
            f"{seconds * 1e3:.4g} ms" for seconds in (self.original, self.optimized, self.preamble, self.empty)
        )
        parts = [
            f"time ratio {self.ratio:.3f} (95% confidence interval {low:.3f} to {high:.3f}): original {original}, "
            f"optimized {optimized}, of which preamble {preamble}",
            f"an empty shader {empty}",
            f"{self.runs} runs of {self.workload}",
        ]
        if not self.is_conclusive:
            parts.insert(0, "inconclusive: bound by something else")
        elif self.break_even:
            parts.insert(1, f"the preamble pays from {counted(self.break_even, 'invocation')}")
        return "; ".join(parts)


@dataclass(frozen=True)
class Verdict:
    """What came of running an original and an optimized shader on the same inputs."""

    outcome: Outcome
    reason: str = ""
    """One line, unless the outcome is `equal`."""
    difference: Difference | None = None
    input_sets: int = 0
    values: int = 0
    """How many values that the original wrote were compared, NaN aside."""
    excused: int = 0
    """How many of them were past the plain tolerance, but within what the original itself moves."""
    blocks_reached: int = 0
    blocks: int = 0
    timing: Timing | None = None
    special_sets: int = 0
    """How many input sets were compared besides: with ties, whole numbers, large offsets, NaN, or for a table."""

    @property
    def coverage(self) -> float:
        """The share of the original's blocks that the inputs reached."""
        return self.blocks_reached / self.blocks if self.blocks else 0.0


def place_name(place: Place) -> str:
    if place[0] == ADDRESSED:
        return "through a buffer address"
    return "the push constants" if place == PUSH else f"set {place[0]}, binding {place[1]}"
