"""Private. Writes files so that a reader, or a crash, never meets half of one."""

import os
from collections.abc import Mapping
from pathlib import Path


def write_atomically(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together. None replaces its predecessor until all of them are on disk."""
    staged: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            if path.exists() and not path.is_file():
                # Renaming over /dev/null or a pipe would replace the device itself.
                path.write_bytes(data)
                continue
            destination = path.resolve()
            destination.parent.mkdir(parents=True, exist_ok=True)
            temporary = destination.with_name(f".predraw-{os.urandom(8).hex()}.tmp")
            staged[temporary] = destination
            try:
                temporary.write_bytes(data)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
        for temporary, destination in staged.items():
            temporary.replace(destination)
    finally:
        for temporary in staged:
            temporary.unlink(missing_ok=True)
