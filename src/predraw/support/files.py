"""Writes files so that a reader, or a crash, never meets half of one."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

StrPath = str | os.PathLike[str]


def write_atomically(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together. None replaces its predecessor until all of them are on disk."""
    staged: dict[Path, Path] = {}
    unchanged = []
    try:
        for path, data in contents.items():
            if path.exists() and not path.is_file():
                # Renaming over /dev/null or a pipe would replace the device itself.
                path.write_bytes(data)
                continue
            if _holds(path, data):
                unchanged.append(path)
                continue
            destination = path.resolve() if path.is_symlink() else path
            destination.parent.mkdir(parents=True, exist_ok=True)
            temporary = destination.with_name(f".predraw-{os.urandom(8).hex()}.tmp")
            staged[temporary] = destination
            try:
                temporary.write_bytes(data)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
        for temporary in list(staged):
            temporary.replace(staged[temporary])
            del staged[temporary]
        for path in unchanged:
            # Make must see that it is up to date.
            os.utime(path)
    finally:
        for temporary in staged:
            temporary.unlink(missing_ok=True)


def write_output(path: Path, data: bytes) -> None:
    """Write one file, or for `-` standard output."""
    if path == Path("-"):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        write_atomically({path: data})


def _holds(path: Path, data: bytes) -> bool:
    """Replacing a file makes some file systems wait for the disk, which would be most of a rebuild from the cache."""
    try:
        return path.stat().st_size == len(data) and os.access(path, os.W_OK) and path.read_bytes() == data
    except OSError:
        return False
