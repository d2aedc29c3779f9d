"""Settles what is written where before any work starts, so that no output lands on an input or on another output."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from predraw.build.arrays import ARRAY_SUFFIX
from predraw.build.options import FileOptions
from predraw.build.paths import PIPE, Input, output_locator
from predraw.build.recipes import Recipe, Recipes
from predraw.build.source_options import SourceOptions
from predraw.build.sources import find_shaders, is_source
from predraw.optimizer.packaging import SIDE_SUFFIXES
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath

PIPELINE_MANIFEST = "pipeline.json"


class Unit(NamedTuple):
    """A shader, or the stages of a pipeline, and where the results go."""

    inputs: tuple[Input, ...]
    outputs: tuple[Path, ...]
    recipe: Recipe
    manifest: Path | None
    """None if this run writes none."""
    source_options: tuple[SourceOptions, ...]
    """For each input."""
    is_alone: bool
    """The run has no other."""


def manifest_beside(output: Path) -> Path:
    return Path(f"{output}.json")


def stem_of(manifest: Path) -> str:
    """How the names of a manifest's files start: `blur.frag` for `blur.frag.spv.json`."""
    return manifest.name.removesuffix(".json").removesuffix(ARRAY_SUFFIX).removesuffix(".spv")


def side_files(manifest: Path, infix: str = "") -> list[Path]:
    """Every file that can go with a manifest."""
    return [manifest.parent / (stem_of(manifest) + infix + suffix) for suffix in SIDE_SUFFIXES]


def is_stream(output: Path) -> bool:
    """Standard output, a pipe or a device: nothing can go beside it."""
    return output == PIPE or (output.exists() and not output.is_file())


def plan_units(paths: Sequence[StrPath], output: StrPath, options: FileOptions, recipes: Recipes) -> list[Unit]:
    if not paths:
        raise PredrawError("there is no shader to optimize")
    manifest, depfile = (
        None if path is None else Path(path) for path in (options.get("manifest"), options.get("depfile"))
    )
    as_array = options.get("format", "spirv") != "spirv"
    locate = output_locator(paths, output)
    items = find_shaders(paths, output)
    places = [locate(item._replace(name=item.name + ARRAY_SUFFIX) if as_array else item) for item in items]
    for flag, path in (("--manifest", manifest), ("--depfile", depfile)):
        if path is not None and (path == PIPE or path.is_dir()):
            raise PredrawError(f"{path}: {flag} must name a file")
    is_piped = len(places) == 1 and is_stream(places[0]) and not places[0].is_dir()

    def unit(stages: Sequence[Input], outputs: Sequence[Path], usual_manifest: Path) -> Unit:
        recipe = recipes.for_stages(stages)
        # A record of known values alone is no reason to refuse a pipe.
        is_wanted = (recipe.options.offer if is_piped else recipe.options).wants_manifest
        has_manifest = options.get("fixed_outputs") or is_wanted
        place = manifest or (usual_manifest if has_manifest else None)
        sources = tuple(map(recipes.source_options, stages))
        return Unit(tuple(stages), tuple(outputs), recipe, place, sources, len(stages) == len(items))

    if options.get("link"):
        units = [
            unit(items, places, (places[0].parent if places[0] == Path(output) else Path(output)) / PIPELINE_MANIFEST)
        ]
    elif manifest is not None and len(items) > 1:
        raise PredrawError("--manifest names one file, so it takes one input, or several with --link")
    else:
        units = [unit([item], [place], manifest_beside(place)) for item, place in zip(items, places, strict=True)]
    if is_piped and units[0].manifest and manifest is None:
        raise PredrawError(f"a manifest cannot go beside -o {output}; give --manifest a path")
    if depfile is not None and places[0] == PIPE:
        raise PredrawError("--depfile needs an output file to name, not standard output")
    _check_places(units, depfile, as_array=as_array)
    return units


def _check_places(units: Sequence[Unit], depfile: Path | None, *, as_array: bool) -> None:
    real_folder = functools.cache(os.path.realpath)

    def real(path: Path) -> str:
        folder, name = os.path.split(path)
        return os.path.realpath(path) if os.path.islink(path) else os.path.join(real_folder(folder), name)

    def claim(path: Path, place: str, role: str, owner: str) -> None:
        if place in read:
            raise PredrawError(f"{path}: is an input, and {role} of {owner} would overwrite it")
        if place in written and not is_stream(path):
            raise PredrawError(f"{path}: {role} of {owner} would overwrite another output")

    read = {real(item.path) for unit in units for item in unit.inputs if item.path != PIPE}
    read.update(map(real, {path for unit in units for path in unit.recipe.files}))
    written: set[str] = set()
    for unit in units:
        for item, output in zip(unit.inputs, unit.outputs, strict=True):
            place = real(output)
            is_in_place = place in read and place == real(item.path) and not as_array and not is_source(item.path)
            if not is_in_place or place in written:
                claim(output, place, "the output", item.label)
            written.add(place)
    for unit in units:
        for position, (path, role) in enumerate(_companions(unit)):
            claim(path, place := real(path), role, unit.inputs[0].label)
            # Manifests with one stem share every side file, so one of them stands for all in a large batch.
            if position < 2:
                written.add(place)
    if depfile is not None:
        claim(depfile, real(depfile), "the depfile", units[0].inputs[0].label)


def _companions(unit: Unit) -> Iterator[tuple[Path, str]]:
    if manifest := unit.manifest:
        yield manifest, "the manifest"
        yield from ((path, "a side file") for path in side_files(manifest))
