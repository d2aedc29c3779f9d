"""The optimizer's entry: the passes, then `--tune`, then `--verify`."""

from predraw.optimizer.attempt import attempt
from predraw.optimizer.devices import Devices
from predraw.optimizer.limits import within_size
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Result, failed
from predraw.support.errors import PredrawError, describe


def optimize_pipeline(pipeline: Pipeline, options: CheckedOptions, devices: Devices) -> Result:
    result = attempt(pipeline, options)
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
    return result
