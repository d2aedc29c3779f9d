"""Reads `predraw.toml`: a project's settings for `opt`, and overrides for the shaders that match a pattern.

format = 1
[opt]
bind = "auto"
[[opt.override]]
files = ["shadows/**"]
exact = true
"""

import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict, cast

from predraw.build.options import BatchOptions
from predraw.build.paths import PIPE, Input
from predraw.build.source_options import SourceOptions, combined
from predraw.optimizer.options import Options, overlaid
from predraw.support.documents import parse_toml
from predraw.support.errors import PredrawError, errors_about
from predraw.support.files import StrPath
from predraw.support.flags import Flag, flags_of, given
from predraw.support.schema import Check, from_toml

FORMAT = 1
FILE_NAME = "predraw.toml"
_MAX_BYTES = 1 << 20

_Texts = str | tuple[str, ...]
_Positive = Annotated[int, Check("a whole number from 1", lambda value: type(value) is int and value > 0)]
_TYPES: dict[type, object] = {list: _Texts, int: _Positive, str: str, bool: bool}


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
        return reduce(overlaid, (given(table, Options) for table in self._tables(overrides)), {})

    def source_options(self, shader: Path, flags: Mapping[str, Any]) -> SourceOptions:
        options = SourceOptions()
        for table in (*self._tables(self.overrides_for(shader)), flags):
            options = combined(options, table)
        return options

    def _tables(self, overrides: Sequence[int]) -> list[Mapping[str, Any]]:
        return [self.defaults, *(self.overrides[position].options for position in overrides)]


def load_project(config: StrPath | bool) -> Project:
    """The settings at a path. True looks for them from the working folder upward, and False gives none."""
    if isinstance(config, bool):
        folders = [Path.cwd(), *Path.cwd().parents] if config else []
        found = next((path for folder in folders if os.path.isfile(path := folder / FILE_NAME)), None)
        return Project() if found is None else load_project(found)
    path = Path(config)
    data = Input(path.name, path).read(_MAX_BYTES)
    with errors_about(path):
        return _project(path, from_toml(_schema(), parse_toml(data, "a settings file", FORMAT)).get("opt", {}))


def _schema() -> Any:
    def keys(options: object) -> dict[str, object]:
        return {name.replace("_", "-"): _TYPES[flag.holds] for name, flag in flags_of(options).items()}

    table, shader_keys = cast(Any, TypedDict), keys(Options) | keys(SourceOptions)
    overrides = cast(Any, tuple)[table("Override", {"files": _Texts, **shader_keys}, total=False), ...]
    opt = table("Opt", {**shader_keys, **keys(BatchOptions), "override": overrides}, total=False)
    return table("Settings", {"format": int, "opt": opt}, total=False)


def _project(path: Path, table: dict[str, Any]) -> Project:
    shader_flags, overrides = flags_of(Options) | flags_of(SourceOptions), []
    for position, override in enumerate(table.get("override", ())):
        if not override.get("files"):
            raise PredrawError(f"'opt.override[{position}].files' must name the shaders that it is for")
        patterns = tuple(map(_pattern, _listed(override["files"])))
        overrides.append(Override(patterns, _arguments(override, shader_flags, path.parent)))
    batch, defaults = (_arguments(table, flags, path.parent) for flags in (flags_of(BatchOptions), shader_flags))
    return Project(path, batch, defaults, tuple(overrides))


def _arguments(table: Mapping[str, Any], flags: Mapping[str, Flag], folder: Path) -> dict[str, Any]:
    """Paths in the file are relative to its folder."""
    arguments = {name: value for key, value in table.items() if (name := key.replace("-", "_")) in flags}
    for name, value in arguments.items():
        if flags[name].is_path:
            arguments[name] = (
                [folder / text for text in _listed(value)] if flags[name].holds is list else folder / value
            )
        elif name == "target":
            arguments[name] = [folder / text if text.endswith(".toml") else text for text in _listed(value)]
    return arguments


def _listed(value: _Texts) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value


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
