"""Reads a built-in target or a user's own file, along with the files that it extends."""

import functools
import hashlib
import os
from pathlib import Path
from typing import Any

from predraw.support.documents import parse_toml, read_bounded
from predraw.support.errors import PredrawError, errors_about
from predraw.support.schema import from_toml
from predraw.targets.sections import Target

FORMAT = 1
_FOLDER = Path(__file__).parent
_MAX_BYTES = 1 << 20
_MAX_DEPTH = 32


@functools.cache
def target_names() -> tuple[str, ...]:
    """The built-in targets: `generic`, then the GPUs in alphabetical order."""
    return tuple(sorted((path.stem for path in _FOLDER.glob("*.toml")), key=lambda name: (name != "generic", name)))


def load_target(name_or_path: str | os.PathLike[str]) -> Target:
    """A built-in target by name, or the TOML file at a path. A file's target is named by the file's stem."""
    # A user's file is read each time, since a long-lived process may see it change.
    return _built_in(name_or_path) if name_or_path in target_names() else _load(_locate(name_or_path, Path()))


@functools.cache
def _built_in(name: str) -> Target:
    return _load(_locate(name, _FOLDER))


def _locate(name_or_path: str | os.PathLike[str], base: Path) -> Path:
    if name_or_path in target_names():
        return _FOLDER / f"{name_or_path}.toml"
    path = base / name_or_path
    if "\0" not in str(path) and (path.suffix == ".toml" or path.is_file()):
        return path
    raise PredrawError(
        f"unknown target {os.fspath(name_or_path)!r}; give a .toml file or one of {', '.join(target_names())}"
    )


def _load(path: Path) -> Target:
    target = _resolve(path, ())[1]
    content = repr(target._replace(description=""))
    return target._replace(name=path.stem, digest=hashlib.sha256(content.encode()).hexdigest())


def _resolve(path: Path, children: tuple[Path, ...]) -> tuple[dict[str, Any], Target]:
    """The file's table laid over its ancestors'. Each file is checked in turn, so that an error names the right one."""
    if path.resolve() in children:
        raise PredrawError(f"{path}: it extends itself")
    if len(children) > _MAX_DEPTH:
        raise PredrawError(f"{path}: more than {_MAX_DEPTH} files extend one another")
    with errors_about(path):
        table = _read(path)
        extends = table.pop("extends", None)
        if not isinstance(extends, str | None):
            raise PredrawError("'extends' must be a target's name or a file's path")
        parent = None if extends is None else _locate(extends, path.parent)
    if parent is not None:
        table = _overlaid(_resolve(parent, (*children, path.resolve()))[0], table)
    with errors_about(path):
        return table, from_toml(Target, table, name="", digest="")


def _read(path: Path) -> dict[str, Any]:
    try:
        table = parse_toml(read_bounded(path, _MAX_BYTES), "a target file", FORMAT)
    except OSError as error:
        raise PredrawError(error.strerror) from None
    del table["format"]
    preamble, tables = table.get("preamble"), table.setdefault("tables", {})
    if isinstance(preamble, dict) and isinstance(tables, dict) and "unrolled_trips" in preamble:
        # Another spelling of the same limit, which users' files may have.
        tables.setdefault("unroll_trips", preamble.pop("unrolled_trips"))
    return table


def _overlaid(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlaid(base[key], value) if both_tables else value
    return merged
