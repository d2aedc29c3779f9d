"""Runs the list of passes over a pipeline.

Each pass works on the modules that the one before left, normalized or not. A stage's bytes are only taken when a pass
commits them, so a stage that nothing helps keeps the bytes that it came with.
"""

from collections.abc import Callable
from importlib import import_module

from predraw.passes.cleanup.debug_info import detach_debug_info
from predraw.passes.context import Observer, PipelineContext
from predraw.passes.order import PASSES


def run_passes(pipeline: PipelineContext, observe: Observer | None = None) -> None:
    """Optimize the stages, and leave the results in `pipeline`.

    The run that makes the output never sees `--explain`. To explain a pass, it first runs on a clone, of which only
    the decisions are kept. So a pass may rewrite as freely as it likes to find out what to say.
    """
    settings = pipeline.settings
    pipeline.use_settings(settings._replace(explain=False))
    for index, stage in enumerate(pipeline.stages):
        detach_debug_info(stage.module)
        stage.observer, stage.index = observe, index
    for entry in PASSES:
        if any(name in settings.enabled for name in entry.names):
            run = import_module(f"{__package__}.{entry.package}").run
            if settings.explain:
                _explain(run, pipeline)
            run(pipeline)
    pipeline.use_settings(settings)


def _explain(run: Callable[[PipelineContext], None], pipeline: PipelineContext) -> None:
    trial = pipeline.clone()
    trial.use_settings(pipeline.settings._replace(explain=True))
    run(trial)
    for stage, tried in zip(pipeline.stages, trial.stages, strict=True):
        # Several passes may each normalize their clone, and so say the same about inlining.
        known = set(stage.decisions)
        stage.decisions += (decision for decision in tried.decisions if decision not in known)
