"""What came of compiling one shader, and how the cache keeps it."""

import json
from typing import NamedTuple

from predraw.support.store import Store
from predraw.version import __version__

# Part of every key. Raise it when the entries' layout changes, or the pipelines that shaders are compiled in.
FORMAT = 3


class Outcome(NamedTuple):
    """A shader's statistics or, when there are none, the reason."""

    statistics: dict[str, float]
    failure: str | None = None
    bad_input: bool = False
    """The failure is the input's fault on any GPU, as with a malformed module."""
    specialized: tuple[int | str, ...] = ()
    """Which of the specialization constants that were given the shader has."""
    driver_seconds: float = 0.0
    """CPU time inside the driver. Zero for an outcome from the cache."""
    loops: int | None = None
    """How many the machine code has. None if the driver does not tell."""


def load_outcome(cache: Store, key: str) -> Outcome | None:
    if (entry := cache.load(key)) is None:
        return None
    version, statistics, failure, specialized, loops = json.loads(entry)
    # Another release may compile what this one refuses.
    if failure is not None and version != __version__:
        return None
    return Outcome(statistics, failure, specialized=tuple(specialized), loops=loops)


def save_outcome(cache: Store, key: str, outcome: Outcome) -> None:
    entry = [__version__, outcome.statistics, outcome.failure, outcome.specialized, outcome.loops]
    cache.save(key, json.dumps(entry).encode())
