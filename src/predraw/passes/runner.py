"""Runs the list of passes over a pipeline.

Each pass works on the modules that the one before left, normalized or not. A stage's bytes are only taken when a pass
commits them, so a stage that nothing helps keeps the bytes that it came with.
"""

from collections.abc import Callable
from importlib import import_module

from predraw.passes.cleanup.debug_info import detach_debug_info
from predraw.passes.context import PipelineContext
from predraw.passes.monitor import Monitor, Observer, is_validating
from predraw.passes.order import PASSES
from predraw.support.errors import PredrawError


def run_passes(pipeline: PipelineContext, observe: Observer | None = None) -> None:
    """Optimize the stages, and leave the results in `pipeline`.

    The run that makes the output never sees `--explain`. To explain a pass, it first runs on a clone, of which only
    the decisions are kept. So a pass may rewrite as freely as it likes to find out what to say.
    """
    settings = pipeline.settings
    pipeline.use_settings(settings._replace(explain=False))
    validates = is_validating()
    for index, stage in enumerate(pipeline.stages):
        detach_debug_info(stage.module)
        if observe or validates:
            stage.monitor = Monitor(index, observe, validates)
            stage.monitor.report("input", stage.module)
    for entry in PASSES:
        if any(name in settings.enabled for name in entry.names):
            _run_pass(entry.package, pipeline, explain=settings.explain)
    pipeline.use_settings(settings)


def _run_pass(name: str, pipeline: PipelineContext, *, explain: bool) -> None:
    run = import_module(f"{__package__}.{name}").run
    earlier_commits = [len(stage.paid) for stage in pipeline.stages]
    for stage in pipeline.stages:
        if stage.monitor is not None:
            stage.monitor.current_pass = name
    if explain:
        _explain(name, run, pipeline)
    run(pipeline)
    for stage, count in zip(pipeline.stages, earlier_commits, strict=True):
        if stage.monitor is not None:
            paid = "+".join(stage.paid[count:])
            stage.monitor.report(paid or name, stage.module, spirv=stage.output if paid else None)


def _explain(name: str, run: Callable[[PipelineContext], None], pipeline: PipelineContext) -> None:
    trial = pipeline.clone()
    trial.use_settings(pipeline.settings._replace(explain=True))
    try:
        run(trial)
    except PredrawError as error:
        # Explaining may look at code that the real run never reads. If that does read it, it fails by itself.
        trial.stages[0].explain(name, None, f"cannot say more: {error}")
    for stage, tried in zip(pipeline.stages, trial.stages, strict=True):
        # Several passes may each normalize their clone, and so say the same about inlining.
        known = set(stage.decisions)
        stage.decisions += (decision for decision in tried.decisions if decision not in known)
