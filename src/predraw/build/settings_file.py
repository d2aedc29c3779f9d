"""Reads `predraw.toml`: a project's settings for `opt`, and overrides for the shaders that match a pattern.

format = 1
[opt]
bind = "auto"
[[opt.override]]
files = ["shadows/**"]
exact = true
"""

import os
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from predraw.build.paths import PIPE, Input, StrPath
from predraw.support.documents import parse_toml
from predraw.support.errors import PredrawError
from predraw.targets import target_names

FORMAT = 1
FILE_NAME = "predraw.toml"
_MAX_BYTES = 1 << 20

_Kind = tuple[str, Callable[[Any], bool]]
_SWITCH: _Kind = ("true or false", lambda value: type(value) is bool)
_COUNT: _Kind = ("a whole number from 1", lambda value: type(value) is int and value > 0)
_TEXT: _Kind = ("a string", lambda value: type(value) is str and "\0" not in value)
_TEXTS: _Kind = ("a string or an array of strings", lambda value: all(map(_TEXT[1], _listed(value))))
_TABLE: _Kind = ("a table", lambda value: type(value) is dict)
_TABLES: _Kind = ("[[opt.override]] tables", lambda value: type(value) is list and all(map(_TABLE[1], value)))

_SHADER_KEYS = {
    **dict.fromkeys(("target", "passes", "bind", "allow", "preamble-inputs"), _TEXTS),
    **dict.fromkeys(("push", "prefer", "preamble"), _TEXT),
    **dict.fromkeys(("exact", "invariant-position", "explain", "tune", "verify"), _SWITCH),
}
_BATCH_KEYS = {"jobs": _COUNT, "cache": _SWITCH, "cache-dir": _TEXT, "cache-size": _COUNT}


class Override(NamedTuple):
    patterns: tuple[tuple[str, ...], ...]
    """Each is split at its slashes."""
    options: Mapping[str, Any]


class Project(NamedTuple):
    """Settings, under the names of the arguments of `optimize_files`. Without a file, there are none."""

    path: Path | None = None
    batch: Mapping[str, Any] = {}
    defaults: Mapping[str, Any] = {}
    overrides: tuple[Override, ...] = ()

    def overrides_for(self, shader: Path) -> tuple[int, ...]:
        """The positions of the overrides that apply to a shader."""
        if not self.overrides or self.path is None or shader == PIPE:
            return ()
        # A file that is a link goes by its own name, and a folder by its real one.
        parts = Path(os.path.relpath(shader.parent.resolve(), self.path.parent.resolve()), shader.name).parts
        return tuple(
            position
            for position, override in enumerate(self.overrides)
            if any(_matches(pattern, parts) for pattern in override.patterns)
        )

    def options(self, overrides: Sequence[int]) -> dict[str, Any]:
        tables = [self.defaults, *(self.overrides[position].options for position in overrides)]
        return {name: value for table in tables for name, value in table.items()}


def load_project(config: StrPath | bool) -> Project:
    """The settings at a path. True looks for them from the working folder upward, and False gives none."""
    if isinstance(config, bool):
        folders = [Path.cwd(), *Path.cwd().parents] if config else []
        found = next((path for folder in folders if os.path.isfile(path := folder / FILE_NAME)), None)
        return Project() if found is None else load_project(found)
    path = Path(config)
    data = Input(path.name, path).read(_MAX_BYTES)
    try:
        return _project(path, parse_toml(data, "a settings file", FORMAT))
    except PredrawError as error:
        raise PredrawError(f"{path}: {error}") from None


def _project(path: Path, document: dict[str, Any]) -> Project:
    _check(document, {"format": _COUNT, "opt": _TABLE}, "")
    table = document.get("opt", {})
    _check(table, {**_SHADER_KEYS, **_BATCH_KEYS, "override": _TABLES}, "opt.")
    overrides = []
    for position, override in enumerate(table.get("override", ())):
        _check(override, {"files": _TEXTS, **_SHADER_KEYS}, place := f"opt.override[{position}].")
        if not override.get("files"):
            raise PredrawError(f"'{place}files' must name the shaders that it is for")
        patterns = tuple(map(_pattern, _listed(override["files"])))
        overrides.append(Override(patterns, _arguments(override, _SHADER_KEYS, path.parent)))
    batch, defaults = (_arguments(table, keys, path.parent) for keys in (_BATCH_KEYS, _SHADER_KEYS))
    return Project(path, batch, defaults, tuple(overrides))


def _check(table: Mapping[str, object], kinds: Mapping[str, _Kind], place: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            raise PredrawError(f"unknown key {place + key!r}; the keys there are {', '.join(kinds)}")
        wanted, is_right = kinds[key]
        if not is_right(value):
            raise PredrawError(f"{place + key!r} must be {wanted}, not {value!r:.40}")


def _arguments(table: Mapping[str, Any], kinds: Mapping[str, _Kind], folder: Path) -> dict[str, Any]:
    """Paths in the file are relative to its folder."""
    arguments = {key.replace("-", "_"): value for key, value in table.items() if key in kinds}
    if "cache_dir" in arguments:
        arguments["cache_dir"] = folder / arguments["cache_dir"]
    if "target" in arguments:
        arguments["target"] = [
            folder / name if name not in target_names() and name.endswith(".toml") else name
            for name in _listed(arguments["target"])
        ]
    return arguments


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _pattern(text: str) -> tuple[str, ...]:
    parts = tuple(part for part in text.split("/") if part not in ("", "."))
    if text.endswith("/"):
        return (*parts, "**")
    return parts if "/" in text else ("**", *parts)


def _matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """`**` stands for any number of folders. All ways to match are followed at once, so nothing backtracks."""
    matched = {0}
    for piece in pattern:
        if piece == "**":
            matched = set(range(min(matched, default=len(parts) + 1), len(parts) + 1))
        else:
            matched = {at + 1 for at in matched if at < len(parts) and fnmatchcase(parts[at], piece)}
    return len(parts) in matched
