"""A pipeline's findings, and its lines for `--explain`. Both are made on copies, so no output can change."""

from typing import NamedTuple

from predraw.advice.adviser import StageAdvice, advise_stages, mark_origins
from predraw.advice.explaining import explain_stage
from predraw.advice.source.places import Places, SourceReader
from predraw.optimizer.opening import collector_paused, context_of, decode_shader, failure
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Listing, Pipeline
from predraw.optimizer.result import Message
from predraw.passes.context import PipelineContext
from predraw.passes.monitor import is_validating
from predraw.passes.runner import run_passes
from predraw.spirv import UnsupportedModule
from predraw.support.errors import PredrawError


class PipelineAdvice(NamedTuple):
    stages: tuple[StageAdvice, ...] = ()
    warning: Message | None = None
    error: Message | None = None


def advise_pipeline(
    pipeline: Pipeline, options: CheckedOptions, min_share: float, read: SourceReader
) -> PipelineAdvice:
    """A fault of the pipeline's is the result's `error`, and is not raised."""
    places = [Places(stage.spirv, read) for stage in pipeline.stages]
    try:
        with collector_paused():
            return PipelineAdvice(tuple(advise_stages(_marked(pipeline, options, explain=False), places, min_share)))
    except UnsupportedModule as reason:
        return PipelineAdvice(warning=Message(f"no advice: {reason}", tuple(range(len(places)))))
    except Exception as error:
        result = failure(pipeline, options, error, "no advice")
        return PipelineAdvice((), next(iter(result.warnings), None), result.error)


def explain_pipeline(pipeline: Pipeline, options: CheckedOptions) -> list[list[str]]:
    """For each stage. Explaining may look at code that the real run never reads, so a fault there is only a line."""
    listings = [stage.listing or Listing(stage.spirv) for stage in pipeline.stages]
    stages = (stage._replace(spirv=own.spirv) for stage, own in zip(pipeline.stages, listings, strict=True))
    pipeline = pipeline._replace(stages=tuple(stages))
    places = [Places(listing.spirv, dict(listing.files).get) for listing in listings]
    run = _marked(pipeline, options, explain=True)
    try:
        untouched = run.clone()
        untouched.use_settings(run.settings._replace(explain=False))
        run_passes(run)
        advice = advise_stages(untouched, places, real_run=run.stages)
        return list(map(explain_stage, advice, run.stages, places))
    except Exception as error:
        if is_validating() and not isinstance(error, PredrawError):
            raise
        return [[*map(str, stage.decisions), f"advice: cannot say more: {error}"] for stage in run.stages]


def _marked(pipeline: Pipeline, options: CheckedOptions, *, explain: bool) -> PipelineContext:
    modules = [decode_shader(stage.spirv) for stage in pipeline.stages]
    for module in modules:
        mark_origins(module)
    return context_of(pipeline, modules, options._replace(settings=options.settings._replace(explain=explain)))
