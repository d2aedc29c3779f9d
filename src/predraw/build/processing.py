"""Takes one unit from its input files to its output files."""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from predraw.api.optimize import Optimized
from predraw.build.arrays import ARRAY_SUFFIX, formatted
from predraw.build.depfile import rule
from predraw.build.job import BatchStopped, Job, Product, labelled, named
from predraw.build.paths import PIPE
from predraw.build.plan import Unit, is_stream, side_files, stem_of
from predraw.build.previous_outputs import Earlier, find_earlier, find_needs, remove_stale
from predraw.build.sources import read_shader
from predraw.spirv.framing import check_framing, read_words
from predraw.spirv.stages import scan_entry_points
from predraw.support.errors import PredrawError, describe
from predraw.support.files import write_atomically

_DUMP = re.compile(r"\d\d+-[a-z+]+\.spv")
# A ray tracing pipeline has any number of each of its stages.
_REPEATABLE_STAGES = ("ray-generation", "intersection", "any-hit", "closest-hit", "miss", "callable")

Producer = Callable[[Job, bytes], tuple[Product, bool]]
"""From a job and its recipe's description, to its product and whether that was made before."""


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


class Processor(NamedTuple):
    """What the units of a run have in common. `process` may be called from several threads."""

    produce: Producer
    is_linked: bool
    format: str
    fixed_outputs: bool
    dump_folder: Path | None
    wants_rules: bool

    def process(self, unit: Unit) -> Processed:
        try:
            return self._process(unit)
        except BatchStopped:
            raise
        except (PredrawError, OSError) as error:
            return Processed(tuple(each._replace(error=describe(error)) for each in _blank_results(unit)))

    def _process(self, unit: Unit) -> Processed:
        shaders = [read_shader(item) for item in unit.inputs]
        job = Job(tuple(shader.spirv for shader in shaders), unit.prepared.recipe, self.is_linked)
        read = [item.path for item in unit.inputs if item.path != PIPE]
        read += [*(path for shader in shaders for path in shader.includes), *unit.prepared.files]
        dependencies = rule(unit.outputs, read) if self.wants_rules else b""
        replaced = find_earlier(unit)
        needs = find_needs(unit, job.modules, replaced)
        for fact, earlier in needs.items():
            if earlier in replaced:
                return Processed(_already_optimized(unit, fact, earlier), dependencies)

        labels = [item.label for item in unit.inputs]
        if self.is_linked:
            _check_stages(job.modules, labels)
        product, is_reused = self.produce(job, unit.prepared.description)
        if self.dump_folder is not None:
            _write_dumps(self.dump_folder / ("pipeline" if self.is_linked else unit.inputs[0].name), job, product)
        if isinstance(result := product.result, str):
            raise PredrawError(labelled(result, labels))

        contents = self._contents(unit, result)
        piped = contents.pop(PIPE, None)
        write_atomically(contents)
        if piped is not None:
            sys.stdout.buffer.write(piped)
            sys.stdout.buffer.flush()
        remove_stale(replaced, contents, read)
        warnings = (*needs, *(labelled(warning, labels) for warning in result.warnings))
        files = (
            blank._replace(
                manifest=unit.manifest,
                passes=result.passes[name],
                explanation=result.explanation[name],
                warnings=warnings,
                is_reused=is_reused,
            )
            for blank, name in zip(_blank_results(unit), result.modules, strict=True)
        )
        return Processed(tuple(files), dependencies)

    def _contents(self, unit: Unit, result: Optimized) -> dict[Path, bytes]:
        """In the order of writing. Modules come last, so that a crash never leaves one without what it needs."""
        contents: dict[Path, bytes] = {}
        if place := unit.manifest:
            names = [
                item.name if is_stream(output) else _relative(output, place.parent)
                for item, output in zip(unit.inputs, unit.outputs, strict=True)
            ]
            manifest, files = named(result, names, stem_of(place))
            assert manifest is not None
            contents = dict.fromkeys(side_files(place) if self.fixed_outputs else (), b"")
            contents |= {place.parent / name: data for name, data in files.items()}
            if self.format != "spirv":
                contents |= {
                    Path(f"{path}{ARRAY_SUFFIX}"): formatted(data, self.format, is_module=False)
                    for path, data in contents.items()
                    if path.suffix != ".h"
                }
            contents[place] = manifest.to_json().encode()
        modules = (formatted(spirv, self.format) for spirv in result.modules.values())
        return contents | dict(zip(unit.outputs, modules, strict=True))


def _blank_results(unit: Unit) -> list[FileResult]:
    return [FileResult(item.path, output) for item, output in zip(unit.inputs, unit.outputs, strict=True)]


def _relative(path: Path, folder: Path) -> str:
    if path.parent == folder:
        return path.name
    return Path(os.path.relpath(path.parent.resolve(), folder.resolve()), path.name).as_posix()


def _already_optimized(unit: Unit, fact: str, earlier: Earlier) -> tuple[FileResult, ...]:
    """Replacing the manifest would lose what the first run added. In place, there is just nothing left to do."""
    digests = {entry.sha256 for entry in earlier.manifest.modules}
    results = _blank_results(unit)
    for each in results:
        is_in_place = each.input != PIPE and each.input.resolve() == each.output.resolve()
        if not is_in_place or hashlib.sha256(each.input.read_bytes()).hexdigest() not in digests:
            raise PredrawError(f"{fact}; optimize the original")
    return tuple(each._replace(manifest=earlier.path, warnings=(f"{fact}; left as it is",)) for each in results)


def _check_stages(modules: Sequence[bytes], labels: Sequence[str]) -> None:
    owners: dict[str, str] = {}
    for spirv, label in zip(modules, labels, strict=True):
        try:
            check_framing(read_words(spirv)[0])
            entry_points = scan_entry_points(spirv)
        except PredrawError as error:
            raise PredrawError(f"{label}: {error}") from None
        for _, stage in entry_points:
            if owners.setdefault(stage, label) != label and stage not in _REPEATABLE_STAGES:
                raise PredrawError(
                    f"{owners[stage]} and {label} are both {stage} shaders, but --link takes the stages of one "
                    "pipeline; run it once for each pipeline, or leave it out"
                )


def _write_dumps(folder: Path, job: Job, product: Product) -> None:
    steps = [*(("input", spirv) for spirv in job.modules), *product.dumps]
    contents = {folder / f"{number:02}-{name}.spv": spirv for number, (name, spirv) in enumerate(steps)}
    write_atomically(contents)
    for path in folder.iterdir():
        if _DUMP.fullmatch(path.name) and path not in contents:
            path.unlink()
