"""The unit of work, as a value. It holds no path and no file name, so equal pipelines share one result."""

from collections.abc import Sequence
from typing import NamedTuple

from predraw.passes.known import KnownValue
from predraw.spirv.framing import check_framing, read_words
from predraw.spirv.stages import scan_entry_points
from predraw.support.errors import PredrawError, errors_about

MAX_MODULE_BYTES = 64 << 20


class Listing(NamedTuple):
    """A source compiled again with line information, which gives other bytes. Only `--explain` reads it."""

    spirv: bytes
    files: tuple[tuple[str, str], ...] = ()
    """The name and the text of the source and of what it includes."""


class Stage(NamedTuple):
    spirv: bytes
    entry_point: str | None = None
    """None stands for all of the module's."""
    specialization: tuple[tuple[int, int], ...] = ()
    """The ids and the bits of the constants that the application is known to set."""
    listing: Listing | None = None


class Layout(NamedTuple):
    """The application's pipeline layout, which can hold more than the stages declare."""

    set_count: int
    push_bytes: int = 0


class Pipeline(NamedTuple):
    stages: tuple[Stage, ...]
    is_linked: bool = False
    """These are all of its stages. Otherwise there may be others, which are unknown."""
    layout: Layout | None = None
    values: tuple[KnownValue, ...] = ()


def stages_of(modules: Sequence[bytes], entries: Sequence[str | None], labels: Sequence[str]) -> tuple[Stage, ...]:
    """One pipeline's stages, given `--entry` for each. A name that one stage has, one with a single other may lack."""
    if not any(entries):
        return tuple(map(Stage, modules))
    names = []
    for spirv, label in zip(modules, labels, strict=True):
        with errors_about(label):
            check_framing(read_words(spirv)[0])
            names.append([name for name, _ in scan_entry_points(spirv)])
    stages = []
    for spirv, entry, own, label in zip(modules, entries, names, labels, strict=True):
        if entry and entry not in own and (len(own) != 1 or not any(entry in others for others in names)):
            raise PredrawError(f"{label}: --entry {entry!r} is none of its entry points: {', '.join(map(repr, own))}")
        stages.append(Stage(spirv, entry if entry and len(own) > 1 else None))
    return tuple(stages)
