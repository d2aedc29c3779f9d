"""`opt CAPTURE`: takes each captured pipeline through the cache and the workers, and writes the plan."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, cast

from predraw.build.batch import open_cache, start_workers
from predraw.build.options import FileOptions
from predraw.build.processing import FileResult
from predraw.build.settings_file import Project
from predraw.layer.capture_format import Capture, CapturedPipeline, read_capture
from predraw.layer.defaults import read_defaults
from predraw.layer.documents import check_folder
from predraw.layer.grants import USERS_OPTIONS, granted_options
from predraw.layer.index_names import PLAN_INDEX
from predraw.layer.payoff import cold_pipelines
from predraw.layer.plan_format import Plan, write_plan
from predraw.layer.planning import Planned, leave_alone, plan_pipeline
from predraw.layer.variants import Subject
from predraw.optimizer.devices import Devices
from predraw.optimizer.optimize import optimize_pipeline
from predraw.optimizer.options import CheckedOptions, Options, check_options, overlaid
from predraw.optimizer.pipeline import MAX_MODULE_BYTES, Layout, Pipeline, Stage
from predraw.optimizer.result import Result
from predraw.support.documents import read_bounded
from predraw.support.errors import PredrawError, describe, errors_about
from predraw.support.flags import given
from predraw.support.pool import map_on_threads
from predraw.support.store import content_key

_FOR_SHADERS_ONLY = ("manifest", "fixed_outputs", "depfile", "dump_passes")


def optimize_capture(
    folder: Path,
    output: Path,
    options: FileOptions,
    project: Project,
    progress: Callable[[int, int], None] | None,
    on_file: Callable[[FileResult], None] | None,
) -> tuple[FileResult, ...]:
    """What became of each stage, those of the slowest pipeline first."""
    for name in (*_FOR_SHADERS_ONLY, *(["format"] if options.get("format") != "spirv" else [])):
        if options.get(name):
            raise PredrawError(f"{folder}: is a capture, and {_flag(name)} is only for shaders")
    capture = read_capture(folder)
    check_folder(output, PLAN_INDEX, "a plan")
    flags = given(options, Options)
    settings = overlaid(project.options(project.overrides_for(folder)), flags)
    asked = {name: value for name, value in settings.items() if name in USERS_OPTIONS}
    ignored = [f"{_flag(name)} is ignored, since the capture decides that" for name in flags if name not in asked]
    files: list[FileResult] = []
    plans = []
    with ExitStack() as stack:
        devices = stack.enter_context(Devices(cache=options.get("cache") is not False))
        subjects = []
        for pipeline, share in zip(capture.pipelines, capture.shares().values(), strict=True):
            checked = devices.identify(_check_options(capture, pipeline, asked))
            try:
                subjects.append(Subject(pipeline, share, _read_pipeline(folder, pipeline), checked))
            except (PredrawError, OSError) as error:
                paths = map(pipeline.path_of, pipeline.stages)
                files += (FileResult(folder / path, output / path, error=describe(error)) for path in paths)
        for subject, (planned, is_reused) in zip(
            subjects, _plan(capture, subjects, options, devices, stack), strict=True
        ):
            plans.append(planned)
            files += _file_results(folder, output, subject.captured, planned, ignored, is_reused)
            if progress:
                progress(len(plans), len(subjects))
    contents = {name: data for planned in plans for name, data in planned.files.items()}
    write_plan(output, Plan(tuple(planned.entry for planned in plans)), contents)
    if on_file:
        for file in files:
            on_file(file)
    return tuple(files)


def _flag(argument: str) -> str:
    return "--" + argument.replace("_", "-")


def _check_options(capture: Capture, pipeline: CapturedPipeline, asked: dict[str, Any]) -> CheckedOptions:
    options = asked | granted_options(pipeline, capture.device_of(pipeline), asked)
    # The warnings are about grants, which are not the user's here.
    return check_options(cast(Options, options))._replace(warnings=())


def _read_pipeline(folder: Path, captured: CapturedPipeline) -> Pipeline:
    stages = []
    for stage in captured.stages:
        with errors_about(path := folder / captured.path_of(stage)):
            spirv = read_bounded(path, MAX_MODULE_BYTES)
            stages.append(Stage(spirv, stage.entry_point, read_defaults(spirv)))
    push_bytes = max((span.offset + span.size for span in captured.push_ranges), default=0)
    # A shader object, or a library, is only known here together with the other stages that it was drawn with.
    return Pipeline(tuple(stages), is_linked=True, layout=Layout(len(captured.sets), push_bytes))


def _plan(
    capture: Capture, subjects: list[Subject], options: FileOptions, devices: Devices, stack: ExitStack
) -> Iterator[tuple[Planned, bool]]:
    """Each subject's plan, and whether all of it came from the cache."""
    cache = open_cache(options, stack)
    workers = start_workers([subject.options for subject in subjects], options, stack)
    cold = cold_pipelines(capture.shares())

    def plan(subject: Subject) -> tuple[Planned, bool]:
        device = capture.device_of(subject.captured)
        if device.unreviewed:
            return leave_alone(subject, f"the layer does not know {', '.join(device.unreviewed)}"), False
        if subject.captured.name in cold and not subject.options.settings.forced:
            return leave_alone(subject, "it is cold"), False
        reuses = []

        def optimize(pipeline: Pipeline, checked: CheckedOptions) -> Result:
            def make() -> Result:
                return workers.optimize(pipeline, checked) if workers else optimize_pipeline(pipeline, checked, devices)

            result, is_reused = cache.find_or_make(pipeline, content_key(repr(checked)), make)
            reuses.append(is_reused)
            return result

        return plan_pipeline(subject, device, optimize), all(reuses)

    if workers is None:
        return map(plan, subjects)
    return stack.enter_context(closing(map_on_threads(plan, subjects, workers.threads, workers.interrupt)))


def _file_results(
    folder: Path, output: Path, captured: CapturedPipeline, planned: Planned, ignored: list[str], is_reused: bool
) -> Iterator[FileResult]:
    paths = [captured.path_of(stage) for stage in captured.stages]
    labels = [str(folder / path) for path in paths]
    warnings = (*ignored, *(warning.labelled(labels) for warning in planned.warnings))
    error = None if planned.error is None else planned.error.labelled(labels)
    manifest = output / planned.entry.variants[0].manifest_path if planned.entry.variants else None
    for path, passes, explanation in zip(paths, planned.passes, planned.explanation, strict=True):
        yield FileResult(folder / path, output / path, manifest, passes, explanation, warnings, error, is_reused)
