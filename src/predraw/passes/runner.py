"""Runs the list of passes over a pipeline.

Each pass works on the modules that the one before left, normalized or not. A stage's bytes are only taken when a pass
commits them, so a stage that nothing helps keeps the bytes that it came with.
"""

from importlib import import_module

from predraw.passes.cleanup.debug_info import detach_debug_info
from predraw.passes.context import PipelineContext
from predraw.passes.monitor import Monitor, Observer, is_validating
from predraw.passes.order import PASSES


def run_passes(pipeline: PipelineContext, observe: Observer | None = None) -> None:
    """Optimize the stages, and leave the results in `pipeline`. With `explain`, only the decisions are of use."""
    validates = is_validating()
    for index, stage in enumerate(pipeline.stages):
        detach_debug_info(stage.module)
        if observe or validates:
            stage.monitor = Monitor(index, observe, validates)
            stage.monitor.report("input", stage.module)
    for entry in PASSES:
        if any(name in pipeline.settings.enabled for name in entry.names):
            _run_pass(entry.package, pipeline)


def _run_pass(name: str, pipeline: PipelineContext) -> None:
    run = import_module(f"{__package__}.{name}").run
    earlier_commits = [len(stage.paid) for stage in pipeline.stages]
    for stage in pipeline.stages:
        if stage.monitor is not None:
            stage.monitor.current_pass = name
    run(pipeline)
    for stage, count in zip(pipeline.stages, earlier_commits, strict=True):
        if stage.monitor is not None:
            paid = "+".join(stage.paid[count:])
            stage.monitor.report(paid or name, stage.module, spirv=stage.output if paid else None)
