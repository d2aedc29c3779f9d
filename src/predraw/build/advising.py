"""Takes the inputs of `advise` through the compilers and the workers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from predraw.advice.merging import ShaderAdvice
from predraw.build.paths import Input
from predraw.build.recipes import Recipes
from predraw.build.sources import find_sources_first, read_shader, read_text
from predraw.layer.capture_format import read_capture
from predraw.layer.index_names import CAPTURE_INDEX
from predraw.optimizer.advising import PipelineAdvice, advise_pipeline
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline, stages_of
from predraw.spirv.framing import check_framing, read_words
from predraw.support.errors import PredrawError, describe, errors_about
from predraw.support.files import StrPath
from predraw.support.pool import Pool, worker_count
from predraw.support.worker import Launch, Worker, WorkerLost


class AdvisedInputs(NamedTuple):
    shaders: tuple[ShaderAdvice, ...] = ()
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()


class _Unit(NamedTuple):
    """A shader, or the stages of a pipeline."""

    inputs: tuple[Input, ...]
    is_linked: bool = False
    entries: tuple[str, ...] = ()
    time: float | None = None
    """For a captured pipeline, its share of all the time."""
    invocations: tuple[int, ...] = ()


def advise_inputs(
    paths: Sequence[StrPath],
    recipes: Recipes,
    min_share: float,
    *,
    is_linked: bool,
    jobs: int | None,
    progress: Callable[[int, int], None] | None,
) -> AdvisedInputs:
    units = [(unit, recipes.for_stages(unit.inputs).options) for unit in _units(paths, is_linked=is_linked)]

    def work(worker: Worker | None, job: tuple[_Unit, CheckedOptions]) -> AdvisedInputs:
        try:
            return _advise_unit(*job, recipes, min_share, worker)
        except WorkerLost as error:
            return AdvisedInputs(errors=(f"{job[0].inputs[0].label}: {describe(error)}",))
        except (PredrawError, OSError) as error:
            return AdvisedInputs(errors=(describe(error),))

    done: list[AdvisedInputs] = []
    with ExitStack() as stack:
        results: Iterator[AdvisedInputs] = (work(None, job) for job in units)
        if (size := min(worker_count(jobs), len(units))) > 1:
            pool = stack.enter_context(Pool(Worker(Launch()) for _ in range(size)))
            results = stack.enter_context(closing(pool.map(work, units)))
        for result in results:
            done.append(result)
            if progress:
                progress(len(done), len(units))
    return AdvisedInputs(
        tuple(shader for result in done for shader in result.shaders),
        tuple(dict.fromkeys(warning for result in done for warning in result.warnings)),
        tuple(dict.fromkeys(error for result in done for error in result.errors)),
    )


def _units(paths: Sequence[StrPath], *, is_linked: bool) -> list[_Unit]:
    if not paths:
        raise PredrawError("there is no shader to read")
    if captures := [Path(path) for path in paths if Path(path, CAPTURE_INDEX).is_file()]:
        if len(paths) > 1:
            raise PredrawError(f"{captures[0]}: is a capture, and must be the only input")
        return list(_captured_units(captures[0]))
    # Nothing is written, so inputs from different folders may have one name.
    items = {item.path: item for path in paths for item in find_sources_first(path)}.values()
    return [_Unit(tuple(items), is_linked=True)] if is_linked else [_Unit((item,)) for item in items]


def _captured_units(folder: Path) -> Iterator[_Unit]:
    capture = read_capture(folder)
    for pipeline, share in zip(capture.pipelines, capture.shares().values(), strict=True):
        names = map(pipeline.path_of, pipeline.stages)
        counts = pipeline.invocations
        yield _Unit(
            tuple(Input(name, folder / name) for name in names),
            is_linked=True,
            entries=tuple(stage.entry_point for stage in pipeline.stages),
            time=share,
            # Devices do not count the stages between, which run about once for each vertex.
            invocations=tuple(counts.get(stage.name, counts.get("vertex", 1)) for stage in pipeline.stages),
        )


def _advise_unit(
    unit: _Unit, options: CheckedOptions, recipes: Recipes, min_share: float, worker: Worker | None
) -> AdvisedInputs:
    labels, sources = [item.label for item in unit.inputs], list(map(recipes.source_options, unit.inputs))
    shaders = [read_shader(item, own, with_lines=True) for item, own in zip(unit.inputs, sources, strict=True)]
    for shader, label in zip(shaders, labels, strict=True):
        with errors_about(label):
            check_framing(read_words(shader.spirv)[0])
    entries = unit.entries or [source.get("entry") for source in sources]
    pipeline = Pipeline(stages_of([shader.spirv for shader in shaders], entries, labels), unit.is_linked)
    arguments = pipeline, options, min_share, read_text
    advice: PipelineAdvice = worker.call(advise_pipeline, *arguments) if worker else advise_pipeline(*arguments)
    if advice.error:
        raise PredrawError(advice.error.labelled(labels))
    warnings = [warning for shader in shaders for warning in shader.warnings]
    if advice.warning:
        return AdvisedInputs(warnings=(*warnings, advice.warning.labelled(labels)))
    return AdvisedInputs(tuple(map(ShaderAdvice, labels, advice.stages, _times(unit, advice))), tuple(warnings))


def _times(unit: _Unit, advice: PipelineAdvice) -> Sequence[float | None]:
    """A pipeline's time is measured as a whole, so its stages share it by their estimated work."""
    if unit.time is None:
        return [None] * len(unit.inputs)
    work = [stage.cost * count for stage, count in zip(advice.stages, unit.invocations, strict=True)]
    return [unit.time * part / (sum(work) or 1) for part in work]
