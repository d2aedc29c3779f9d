"""What came of compiling one shader, and the cache that keeps it on disk."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from predraw.support.cache_folder import cache_folder
from predraw.support.files import write_atomically
from predraw.version import __version__

# Part of every key. Raise it when the entries' layout changes, or the pipelines that shaders are compiled in.
FORMAT = 1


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


def cache_key(*parts: bytes | str) -> str:
    digest = hashlib.sha256(b"%d" % FORMAT)
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        digest.update(b":%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()


class OutcomeCache:
    """One small file per entry, so that any number of processes can share it. A damaged entry is a miss."""

    def __init__(self) -> None:
        self._folder = cache_folder() / "statistics"

    def outcome(self, key: str) -> Outcome | None:
        match self._read(key):
            case {"statistics": dict(statistics), "failure": None, "specialized": list(names)}:
                if all(type(value) in (int, float) for value in statistics.values()):
                    return Outcome(statistics, specialized=tuple(names))
            # Another release may compile what this one refuses.
            case {"failure": str(failure), "specialized": list(names), "predraw": version} if version == __version__:
                return Outcome({}, failure, specialized=tuple(names))
        return None

    def store_outcome(self, key: str, outcome: Outcome) -> None:
        self._write(key, {name: getattr(outcome, name) for name in ("statistics", "failure", "specialized")})

    def driver(self, key: str) -> str | None:
        """The name and version that a driver gave last time, which saves starting it."""
        match self._read(key):
            case {"driver": str(name)}:
                return name
        return None

    def store_driver(self, key: str, name: str) -> None:
        self._write(key, {"driver": name})

    def _path(self, key: str) -> Path:
        return self._folder / f"{key[:2]}/{key[2:]}.json"

    def _read(self, key: str) -> object:
        try:
            return json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def _write(self, key: str, entry: dict[str, object]) -> None:
        # A cache that is full or read-only only makes the next run slower.
        with contextlib.suppress(OSError):
            write_atomically(
                {self._path(key): json.dumps({"format": FORMAT, "predraw": __version__, **entry}).encode()}
            )
