"""Takes one unit from its input files to its output files."""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from predraw.build.arrays import ARRAY_SUFFIX, formatted
from predraw.build.depfile import rule
from predraw.build.options import FileOptions
from predraw.build.paths import PIPE
from predraw.build.plan import Unit, is_stream, side_files, stem_of
from predraw.build.previous_outputs import OldManifest, find_already_optimized, find_replaced, remove_stale
from predraw.build.sources import read_listing, read_shader
from predraw.optimizer.packaging import package
from predraw.optimizer.pipeline import Pipeline, Stage, stages_of
from predraw.optimizer.result import Result
from predraw.passes.known import Unknown
from predraw.spirv.framing import check_framing, read_words
from predraw.spirv.stages import scan_entry_points
from predraw.support.errors import PredrawError, describe, errors_about
from predraw.support.files import write_atomically

_DUMP = re.compile(r"\d\d+-[a-z0-9_.+-]+\.(spv|txt)")
# A ray tracing pipeline has any number of each of its stages.
_REPEATABLE_STAGES = ("ray-generation", "intersection", "any-hit", "closest-hit", "miss", "callable")

ResultSource = Callable[[Pipeline, Unit], tuple[Result, bool]]
"""Gives a unit's result, and whether that was made before."""


class BatchStopped(PredrawError):
    """A fault of the workers and not of one shader, so there is no use in going on."""


class FileResult(NamedTuple):
    """What became of one input."""

    input: Path
    output: Path
    manifest: Path | None = None
    passes: tuple[str, ...] = ()
    """Those that changed it. With none, the output has the input's bytes."""
    explanation: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str | None = None
    """Why nothing was written for it. Linked stages fail together."""
    is_reused: bool = False
    """The result came from the cache, or from an identical input."""


class Processed(NamedTuple):
    files: tuple[FileResult, ...]
    rule: bytes = b""
    unknown: Unknown = ()


def process(unit: Unit, options: FileOptions, result_of: ResultSource) -> Processed:
    """Several threads may call this at once."""
    try:
        return _process(unit, options, result_of)
    except BatchStopped:
        raise
    except (PredrawError, OSError) as error:
        pairs = zip(unit.inputs, unit.outputs, strict=True)
        return Processed(tuple(FileResult(item.path, output, error=describe(error)) for item, output in pairs))


def _process(unit: Unit, options: FileOptions, result_of: ResultSource) -> Processed:
    shaders = list(map(read_shader, unit.inputs, unit.source_options))
    modules, labels = [shader.spirv for shader in shaders], [item.label for item in unit.inputs]
    compiler_warnings = [warning for shader in shaders for warning in shader.warnings]
    read = [item.path for item in unit.inputs if item.path != PIPE]
    read += [*(path for shader in shaders for path in shader.includes), *unit.recipe.files]
    dependencies = b"" if options.get("depfile") is None else rule(unit.outputs, read)
    replaced = find_replaced(unit)
    already_optimized = find_already_optimized(unit, modules, replaced)
    for fact, old in already_optimized.items():
        if old in replaced:
            return Processed(_leave_in_place(unit, fact, old), dependencies)

    stages = stages_of(modules, [source.get("entry") for source in unit.source_options], labels)
    if unit.recipe.options.settings.explain:
        listings = map(read_listing, unit.inputs, unit.source_options)
        stages = tuple(stage._replace(listing=listing) for stage, listing in zip(stages, listings, strict=True))
    if is_linked := options.get("link", False):
        _check_stages(stages, labels)
    result, is_reused = result_of(Pipeline(stages, is_linked), unit)
    result = result.alone() if unit.is_alone else result
    if (dumps := options.get("dump_passes")) is not None:
        _write_dumps(Path(dumps, "pipeline" if is_linked else unit.inputs[0].name), modules, result)
    if result.error:
        raise PredrawError("; ".join([result.error.labelled(labels), *compiler_warnings]))

    contents = _contents(unit, result, options)
    piped = contents.pop(PIPE, None)
    write_atomically(contents)
    remove_stale(replaced, contents, read)
    if piped is not None:
        sys.stdout.buffer.write(piped)
        sys.stdout.buffer.flush()
    warnings = (*compiler_warnings, *already_optimized, *(warning.labelled(labels) for warning in result.warnings))
    files = (
        FileResult(item.path, output, unit.manifest, stage.passes, stage.explanation, warnings, is_reused=is_reused)
        for item, output, stage in zip(unit.inputs, unit.outputs, result.stages, strict=True)
    )
    return Processed(tuple(files), dependencies, result.unknown)


def _contents(unit: Unit, result: Result, options: FileOptions) -> dict[Path, bytes]:
    """In the order of writing. Modules come last, so that a crash never leaves one without what it needs."""
    contents: dict[Path, bytes] = {}
    format = options.get("format", "spirv")
    if place := unit.manifest:
        names = [
            item.name if is_stream(output) else _relative(output, place.parent)
            for item, output in zip(unit.inputs, unit.outputs, strict=True)
        ]
        manifest, files = package(result, names, stem_of(place))
        contents = dict.fromkeys(side_files(place) if options.get("fixed_outputs") else (), b"")
        contents |= {place.parent / name: data for name, data in files.items()}
        if format != "spirv":
            contents |= {
                Path(f"{path}{ARRAY_SUFFIX}"): formatted(data, format, is_module=False)
                for path, data in contents.items()
                if path.suffix != ".h"
            }
        contents[place] = manifest.to_json().encode()
    return contents | dict(zip(unit.outputs, (formatted(spirv, format) for spirv in result.modules), strict=True))


def _relative(path: Path, folder: Path) -> str:
    if path.parent == folder:
        return path.name
    return Path(os.path.relpath(path.parent.resolve(), folder.resolve()), path.name).as_posix()


def _leave_in_place(unit: Unit, fact: str, old: OldManifest) -> tuple[FileResult, ...]:
    """Replacing the manifest would lose what the first run added. In place, there is just nothing left to do."""
    digests = {entry.sha256 for entry in old.manifest.modules}
    pairs = [(item.path, output) for item, output in zip(unit.inputs, unit.outputs, strict=True)]
    for path, output in pairs:
        is_in_place = path != PIPE and path.resolve() == output.resolve()
        if not is_in_place or hashlib.sha256(path.read_bytes()).hexdigest() not in digests:
            raise PredrawError(f"{fact}; optimize the original")
    return tuple(FileResult(*pair, old.path, warnings=(f"{fact}; left as it is",)) for pair in pairs)


def _check_stages(stages: Sequence[Stage], labels: Sequence[str]) -> None:
    owners: dict[str, str] = {}
    for (spirv, chosen, *_), label in zip(stages, labels, strict=True):
        with errors_about(label):
            check_framing(read_words(spirv)[0])
            entry_points = scan_entry_points(spirv)
        for stage in (stage for name, stage in entry_points if chosen in (None, name)):
            if owners.setdefault(stage, label) != label and stage not in _REPEATABLE_STAGES:
                raise PredrawError(
                    f"{owners[stage]} and {label} are both {stage} shaders, but --link takes the stages of one "
                    "pipeline; run it once for each pipeline, or leave it out"
                )


def _write_dumps(folder: Path, modules: Sequence[bytes], result: Result) -> None:
    """The modules that passes paid for are numbered by themselves, and the texts of all steps by themselves."""
    paid = [*(("input", spirv) for spirv in modules), *((step.name, step.spirv) for step in result.steps if step.spirv)]
    contents = {folder / f"{number:02}-{name}.spv": spirv for number, (name, spirv) in enumerate(paid)}
    for number, step in enumerate(result.steps):
        stage = f".stage{step.stage}" if len(modules) > 1 else ""
        contents[folder / f"{number:03}-{step.name}{stage}.txt"] = step.text.encode()
    write_atomically(contents)
    for path in folder.iterdir():
        if _DUMP.fullmatch(path.name) and path not in contents:
            path.unlink()
