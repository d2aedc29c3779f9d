"""The unit of work, as a value. It holds no path and no file name, so equal pipelines share one result."""

from typing import NamedTuple

MAX_MODULE_BYTES = 64 << 20


class Stage(NamedTuple):
    spirv: bytes
    entry_point: str | None = None
    """None stands for all of the module's."""
    specialization: tuple[tuple[int, int], ...] = ()
    """The ids and the bits of the constants that the application is known to set."""


class Layout(NamedTuple):
    """The application's pipeline layout, which can hold more than the stages declare."""

    set_count: int
    push_bytes: int = 0


class KnownValue(NamedTuple):
    """Bytes that a uniform buffer, or with no `place` the push constants, are known to hold."""

    place: tuple[int, int] | None
    offset: int
    data: bytes


class Pipeline(NamedTuple):
    stages: tuple[Stage, ...]
    is_linked: bool = False
    """These are all of its stages. Otherwise there may be others, which are unknown."""
    layout: Layout | None = None
    values: tuple[KnownValue, ...] = ()
