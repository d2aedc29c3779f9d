"""Lays flags over the settings file, and checks the outcome once for each group of shaders that shares it."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from predraw.build.options import FileOptions
from predraw.build.paths import Input
from predraw.build.settings_file import Project
from predraw.build.source_options import SourceOptions, check_source_options, combined
from predraw.optimizer.devices import Devices
from predraw.optimizer.options import CheckedOptions, Options, check_options, expand_targets, overlaid
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath
from predraw.support.flags import given
from predraw.support.store import content_key
from predraw.targets import target_names


class Recipe(NamedTuple):
    options: CheckedOptions
    key: str
    """A hash of the options."""
    files: tuple[Path, ...]
    """The settings and the target files that they came from."""


class Recipes:
    def __init__(self, project: Project, arguments: FileOptions, devices: Devices | None) -> None:
        """Without `devices`, the options are for work that needs no driver, whatever they ask for."""
        self._project = project
        self._flags = given(arguments, Options)
        self._source_flags = given(arguments, SourceOptions)
        check_source_options(combined({}, arguments))
        self._keeps_steps = arguments.get("dump_passes") is not None
        self._devices = devices
        self._checked: dict[tuple[int, ...], Recipe] = {}

    def for_stages(self, stages: Sequence[Input]) -> Recipe:
        first, *others = (self._for_overrides(self._project.overrides_for(stage.path)) for stage in stages)
        for stage, other in zip(stages[1:], others, strict=True):
            if other.options != first.options:
                raise PredrawError(
                    f"{self._project.path}: {stages[0].label} and {stage.label} are linked, but their settings differ"
                )
        return first

    def source_options(self, stage: Input) -> SourceOptions:
        return self._project.source_options(stage.path, self._source_flags)

    def _for_overrides(self, overrides: tuple[int, ...]) -> Recipe:
        if overrides not in self._checked:
            settings = self._project.options(overrides)
            try:
                self._checked[overrides] = self._check(overlaid(settings, self._flags))
            except PredrawError as error:
                if settings.keys() <= self._flags.keys() or self._flags_alone_give(error):
                    raise
                raise PredrawError(f"{self._project.path}: {error}") from None
        return self._checked[overrides]

    def _flags_alone_give(self, error: PredrawError) -> bool:
        try:
            self._check(self._flags)
        except PredrawError as own:
            return str(own) == str(error)
        return False

    def _check(self, options: dict[str, Any]) -> Recipe:
        checked = check_options(cast(Options, options))._replace(keeps_steps=self._keeps_steps)
        checked = self._devices.identify(checked) if self._devices else checked
        files = [self._project.path] if self._project.path else []
        files += (path for name in expand_targets(options.get("target")) for path in _target_files(name))
        return Recipe(checked, content_key(repr(checked)), tuple(files))


def _target_files(name: StrPath | None) -> list[Path]:
    """A user's target file, which has been loaded and so is sound, and the user's files that it extends."""
    files: list[Path] = []
    while name is not None and name not in target_names():
        files.append(files[-1].parent / name if files else Path(name))
        name = tomllib.loads(files[-1].read_text(encoding="utf-8-sig")).get("extends")
    return files
