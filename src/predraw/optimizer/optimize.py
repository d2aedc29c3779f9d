"""The optimizer's entry: the passes, then `--tune`, then `--verify`."""

from predraw.optimizer.attempt import attempt
from predraw.optimizer.devices import Devices
from predraw.optimizer.limits import within_size
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Message, Result, failed
from predraw.support.errors import PredrawError, describe


def optimize_pipeline(pipeline: Pipeline, options: CheckedOptions, devices: Devices) -> Result:
    result = first = attempt(pipeline, options)
    try:
        if options.tuned_for and not result.error:
            from predraw.optimizer.tuning import tune

            result = tune(pipeline, options, result, devices.judge(pipeline, options))
        result = within_size(pipeline, options.settings, result)
        if options.verify and any(stage.passes for stage in result.stages):
            from predraw.optimizer.verifying import keep_if_equal

            result = keep_if_equal(pipeline, options.settings, result, devices.verifier(options))
    except (PredrawError, OSError) as error:
        return failed(pipeline, describe(error), 0)
    return _with_lost_constants(first, result) if options.settings.constants else result


def _with_lost_constants(first: Result, result: Result) -> Result:
    """An application that counts on `--spec` would get the defaults from a module that was kept in its place."""
    warnings = []
    for position, (fixed, kept) in enumerate(zip(first.stages, result.stages, strict=False)):
        if lost := sorted({constant[0] for constant in set(fixed.reliance.constants) - set(kept.reliance.constants)}):
            text = f"what was kept does without --spec, so the application must set {', '.join(map(str, lost))} itself"
            warnings.append(Message(text, (position,)))
    return result._replace(warnings=(*result.warnings, *warnings))
