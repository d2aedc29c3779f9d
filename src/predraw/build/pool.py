"""Runs jobs in worker processes on this machine."""

import contextlib
import functools
import gc
import queue

from predraw.build.job import Job, Product, run_job, stand_in
from predraw.optimizer.devices import Devices
from predraw.support.worker import Launch, Worker, WorkerLost


class Pool:
    """Any number of threads may call `run`. A process starts when a job finds all the others busy."""

    def __init__(self, size: int, *, cache: bool) -> None:
        # Some threads read and write files, so that a job is always waiting when a worker is free.
        self.threads = size + 1 + size // 2
        self._cache = cache
        self._is_stopped = False
        self._workers = [Worker(Launch()) for _ in range(size)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def run(self, job: Job) -> Product:
        worker = self._idle.get()
        try:
            # A process can die of what is no fault of its job, so the job gets a second one.
            for _ in range(2):
                with contextlib.suppress(WorkerLost):
                    if not self._is_stopped:
                        return worker.call(_run_here, job, self._cache)
        finally:
            self._idle.put(worker)
        return Product(f"{stand_in(0)}: its worker process was killed, perhaps for lack of memory")

    def stop(self) -> None:
        """Make every call of `run`, present or future, return at once."""
        self._is_stopped = True
        for worker in self._workers:
            worker.interrupt()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


@functools.cache
def _start(cache: bool) -> Devices:
    # What has been imported stays for good, so the collector need not look at it after each job.
    gc.freeze()
    return Devices(cache=cache)


def _run_here(job: Job, cache: bool) -> Product:
    return run_job(job, _start(cache))
