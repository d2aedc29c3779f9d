"""Optimizes on a Dask cluster. A pipeline carries its modules and a result its data, so nothing is shared on disk."""

import functools
import logging
import pickle
import threading
from concurrent.futures import CancelledError

from predraw.build.processing import BatchStopped
from predraw.optimizer.devices import Devices
from predraw.optimizer.optimize import optimize_pipeline
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Result, failed
from predraw.support.errors import PredrawError
from predraw.support.store import fingerprint

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60
# Enough jobs in flight to hide the round trip, within what one Python process can feed.
_JOBS_PER_THREAD = 3
_FEWEST_JOBS, _MOST_JOBS = 16, 512


class Cluster:
    """Any number of threads may call `optimize`. Dask gives the jobs of a worker that dies to another."""

    def __init__(self, address: str, *, cache: bool) -> None:
        try:
            import distributed
        except ImportError:
            raise PredrawError("--scheduler needs Dask; install it with: pip install 'dask[distributed]'") from None
        # Closing with jobs in flight, and redoing the job of a dead worker, are routine. These would print about both.
        for logger in ("distributed.batched", "distributed.client"):
            logging.getLogger(logger).setLevel(logging.ERROR)
        self._address = address
        self._cache = cache
        try:
            distributed.comm.get_address_host_port(address)
        except (ValueError, NotImplementedError):
            raise PredrawError(f"--scheduler {address!r}: give an address such as tcp://HOST:8786") from None
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise PredrawError(f"{address}: no Dask scheduler answers there ({error})") from None
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
            threads = sum(self._client.nthreads().values())
        except OSError:
            self.close()
            raise PredrawError(f"{address}: no worker joined in {_FIRST_WORKER_SECONDS} seconds") from None
        self.threads = min(max(threads * _JOBS_PER_THREAD, _FEWEST_JOBS), _MOST_JOBS)

    def optimize(self, pipeline: Pipeline, options: CheckedOptions) -> Result:
        import distributed

        try:
            # As bytes, since Dask would look inside the tuples for tasks.
            job = pickle.dumps((pipeline, options))
            future = self._client.submit(_run_here, job, fingerprint(), self._cache, pure=False)
            result: Result = future.result()
        except distributed.KilledWorker:
            return failed(pipeline, "every worker that took it died", 0)
        except (Exception, CancelledError) as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise BatchStopped(f"{self._address}: the cluster failed: {cause}") from None
        return result

    def interrupt(self) -> None:
        """Make every call of `optimize`, present or future, end at once."""
        self.close()

    def close(self) -> None:
        self._client.close()


@functools.cache
def _devices(thread: int, cache: bool) -> Devices:
    return Devices(cache=cache)


def _run_here(job: bytes, build: str, cache: bool) -> Result:
    if build != fingerprint():
        raise PredrawError("a worker has another build of predraw, which could give other bytes")
    pipeline, options = pickle.loads(job)
    return optimize_pipeline(pipeline, options, _devices(threading.get_ident(), cache))
