"""What the `preamble` pass hands over: the preamble, what it reads, and what it is worth."""

import math
from typing import Literal, NamedTuple

from predraw.spirv import Module

RUN_OVERHEAD = 2000.0
"""A guess at what it costs to start a preamble and hand its results over, in one invocation's instructions."""
LANES_IDLED = 32
"""The preamble's one invocation keeps a whole subgroup's hardware busy."""


class ResourceInput(NamedTuple):
    descriptor: str
    """Vulkan's descriptor type, or with no set or binding, `push-constants`, `addresses` or `rows`."""
    set: int | None = None
    binding: int | None = None
    ranges: tuple[tuple[int, int], ...] = ()
    """The offsets and lengths of the bytes that may be read, in order and without overlap."""
    element: int | Literal["any"] = 0
    needs_size: bool = False


class RowLayout(NamedTuple):
    per: str
    """The name of the index."""
    offset: int
    stride: int
    group_size: int = 1
    cost: float = 0.0
    """Of filling one."""


class SpecializationInput(NamedTuple):
    id: int
    type: str
    """As in `bool`, `u16` or `f32`."""
    default: bool | int | float


class Hoisted(NamedTuple):
    module: Module
    spirv: bytes
    inputs: tuple[ResourceInput, ...]
    specialization: tuple[SpecializationInput, ...]
    cost: float
    """Of one run."""
    saving: float
    """In each invocation of the shader."""
    rows: RowLayout | None = None
    entry_points: tuple[tuple[int, int], ...] = ()
    """Those that it serves, each as the position of its stage and its own in the module. Empty stands for all."""

    @property
    def break_even(self) -> int | None:
        """The number of invocations from which a run pays. None if it never does, as when the pass was forced."""
        return math.ceil((RUN_OVERHEAD + LANES_IDLED * self.cost) / self.saving) if self.saving > 0 else None
