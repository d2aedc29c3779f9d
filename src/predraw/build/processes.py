"""Optimizes pipelines in worker processes on this machine."""

import contextlib
import functools
import gc

from predraw.optimizer.devices import Devices
from predraw.optimizer.optimize import optimize_pipeline
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Result, failed
from predraw.support.pool import Pool
from predraw.support.worker import Launch, Worker, WorkerLost


class Processes(Pool[Worker]):
    """Any number of threads may call `optimize`. A process starts when a call finds all the others busy."""

    def __init__(self, size: int, *, cache: bool) -> None:
        super().__init__(Worker(Launch()) for _ in range(size))
        # Some threads read and write files, so that a pipeline is always waiting when a worker is free.
        self.threads = size + 1 + size // 2
        self.warnings: list[str] = []
        self._cache = cache

    def optimize(self, pipeline: Pipeline, options: CheckedOptions) -> Result:
        # A process can die of what is no fault of its pipeline, so the pipeline gets a second one.
        for _ in range(2):
            with self.borrow() as worker, contextlib.suppress(WorkerLost):
                return worker.call(_optimize_here, pipeline, options, self._cache)
        return failed(pipeline, "its worker process was killed, perhaps for lack of memory", 0)


@functools.cache
def _start(cache: bool) -> Devices:
    # What has been imported stays for good, so the collector need not look at it after each pipeline.
    gc.freeze()
    return Devices(cache=cache)


def _optimize_here(pipeline: Pipeline, options: CheckedOptions, cache: bool) -> Result:
    return optimize_pipeline(pipeline, options, _start(cache))
