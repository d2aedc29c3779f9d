"""Lays flags over the settings file, and checks the outcome once for each group of shaders that shares it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from predraw.build.job import Recipe
from predraw.build.paths import Input, StrPath
from predraw.build.settings_file import Project
from predraw.optimizer.devices import Devices
from predraw.optimizer.options import Options, check_options
from predraw.support.errors import PredrawError
from predraw.targets import load_target, target_names


class Prepared(NamedTuple):
    recipe: Recipe
    description: bytes
    """The recipe and the device that verifies, in a form to hash."""
    files: tuple[Path, ...]
    """The settings and the target files that it came from."""


class Recipes:
    """`flags` are keyword arguments of `optimize_files`. One that is None was not given."""

    def __init__(
        self, project: Project, flags: Mapping[str, Any], devices: Devices, *, dump: bool, needs_manifest: bool
    ) -> None:
        self._project = project
        self._flags = {name: value for name, value in flags.items() if value is not None}
        self._devices = devices
        self._dump = dump
        self._needs_manifest = needs_manifest
        self._prepared: dict[tuple[int, ...], Prepared] = {}

    def prepare(self, stages: Sequence[Input]) -> Prepared:
        first, *others = (self._for_overrides(self._project.overrides_for(stage.path)) for stage in stages)
        for stage, other in zip(stages[1:], others, strict=True):
            if other.recipe != first.recipe:
                raise PredrawError(
                    f"{self._project.path}: {stages[0].label} and {stage.label} are linked, but their settings differ"
                )
        return first

    def _for_overrides(self, overrides: tuple[int, ...]) -> Prepared:
        if overrides not in self._prepared:
            settings = self._project.options(overrides)
            try:
                self._prepared[overrides] = self._check(settings | self._flags)
            except PredrawError as error:
                if settings.keys() <= self._flags.keys() or self._flags_alone_give(error):
                    raise
                raise PredrawError(f"{self._project.path}: {error}") from None
        return self._prepared[overrides]

    def _flags_alone_give(self, error: PredrawError) -> bool:
        try:
            self._check(dict(self._flags))
        except PredrawError as own:
            return str(own) == str(error)
        return False

    def _check(self, options: dict[str, Any]) -> Prepared:
        tune, verify = options.pop("tune", False), options.pop("verify", False)
        names = _target_names(options.pop("target", ()))
        if len(names) > 1 and not tune:
            raise PredrawError("several targets need --tune; without it, choose one, or generic")
        # An empty text takes back a grant that the settings made.
        options["push"] = options.get("push") or None
        request = check_options(cast(Options, {**options, "target": names[0]}))
        targets = tuple(map(load_target, names)) if tune else ()
        if len(targets) > 1:
            shared = load_target("generic")._replace(name="+".join(each.name for each in targets))
            request = request._replace(settings=request.settings._replace(target=shared))
        builds = tuple(map(self._devices.build, targets))
        recipe = Recipe(request, targets, builds, verify, self._dump, self._needs_manifest)
        files = [self._project.path] if self._project.path else []
        files += (path for name in names for path in _target_files(name))
        device = self._devices.verifier().describe_device() if verify else None
        return Prepared(recipe, ascii((recipe, device)).encode(), tuple(files))


def _target_names(given: StrPath | Sequence[StrPath]) -> list[StrPath]:
    names: list[StrPath] = []
    for name in [given] if isinstance(given, str | os.PathLike) else given:
        names += [each for each in target_names() if load_target(each).driver.icd] if name == "all" else [name]
    return list(dict.fromkeys(names)) or ["generic"]


def _target_files(name: StrPath | None) -> list[Path]:
    """A user's target file, which has been loaded and so is sound, and the user's files that it extends."""
    import tomllib

    files: list[Path] = []
    while name is not None and name not in target_names():
        files.append(files[-1].parent / name if files else Path(name))
        name = tomllib.loads(files[-1].read_text(encoding="utf-8-sig")).get("extends")
    return files
