"""Turns the `IN...` and `OUT` of a command into named inputs and the place of each one's output."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from predraw.support.errors import PredrawError
from predraw.support.files import StrPath

PIPE = Path("-")


class Input(NamedTuple):
    """A file to read. `name` is its output's path inside an output folder, and its key in statistics."""

    name: str
    path: Path

    @property
    def label(self) -> str:
        """What messages call this input."""
        return "<stdin>" if self.path == PIPE else str(self.path)

    def read(self, limit: int) -> bytes:
        """The file's bytes. More than `limit` of them are refused without reading the rest."""
        if self.path == PIPE:
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with self.path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                data = file.read(min(size or limit, limit) + 1)
        if len(data) > limit:
            raise PredrawError(f"{self.label}: larger than the limit of {limit >> 20} MiB")
        return data


def named_path(path: StrPath, role: str) -> Path:
    """An empty name, which is what an unset shell variable leaves, would otherwise mean the whole working folder."""
    if not os.fspath(path):
        raise PredrawError(f"the name of {role} is empty")
    return Path(path)


def find_inputs(
    paths: Iterable[StrPath],
    select: Callable[[list[Path]], list[Path]],
    *,
    rename: Callable[[str], str] = str,
    output: StrPath | None = None,
) -> list[Input]:
    """Expand folders to the files that `select` keeps, leaving out an `output` folder inside them.

    A file that does not exist stays in the list, so that it fails alone when it is read.
    """
    found: dict[str, Input] = {}
    for path in (named_path(each, "an input") for each in paths):
        if path == PIPE:
            named = [("stdin", path)]
        elif path.is_dir():
            named = [(file.relative_to(path).as_posix(), file) for file in select(_files_under(path, output))]
            if not named:
                raise PredrawError(f"{path}: the folder holds no input of this kind")
        else:
            named = [(path.name, path)]
        for name, file in named:
            item = Input(rename(name), file)
            if (other := found.setdefault(item.name, item)).path != file:
                raise PredrawError(f"{other.label} and {item.label} would both be named {item.name}")
    return list(found.values())


def output_locator(paths: Sequence[StrPath], output: StrPath) -> Callable[[Input], Path]:
    """Says where each input's result goes. `paths` are the inputs as the user gave them."""
    sources, place = [named_path(each, "an input") for each in paths], named_path(output, "the output")
    several = len(sources) > 1 or any(path != PIPE and path.is_dir() for path in sources)
    if place == PIPE:
        if several:
            raise PredrawError("standard output takes one input; give -o a folder")
    elif several or os.fspath(output).endswith(("/", os.sep)) or place.is_dir():
        if place.exists() and not place.is_dir():
            raise PredrawError(f"{place}: is a file, but the output must be a folder")
        return lambda item: place / item.name
    return lambda _: place


def _files_under(folder: Path, output: StrPath | None) -> list[Path]:
    skipped = None if output is None else Path(output).resolve()
    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=_refuse):
        folders[:] = [name for name in folders if Path(parent, name).resolve() != skipped]
        files += (Path(parent, name) for name in names)
    return sorted(files)


def _refuse(error: OSError) -> None:
    """A folder that cannot be listed would otherwise drop out of the batch unnoticed."""
    raise error
