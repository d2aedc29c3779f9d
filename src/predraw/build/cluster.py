"""Optimizes on a Dask cluster. A pipeline carries its modules and a result its data, so nothing is shared on disk."""

import contextlib
import functools
import logging
import pickle
import threading
from concurrent.futures import CancelledError

from predraw.build.cluster_watch import ANSWER_SECONDS, ASK_FOR_BUILD, POLL_SECONDS, ClusterWatch
from predraw.build.processing import BatchStopped
from predraw.optimizer.devices import Devices
from predraw.optimizer.optimize import optimize_pipeline
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Result, failed
from predraw.support.errors import PredrawError

_CONNECT_SECONDS = 10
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
        # Dask logs tracebacks about a lost worker or scheduler, of which predraw says all that matters in one line.
        for logger in ("distributed", "distributed.batched", "distributed.client", "tornado.application"):
            logging.getLogger(logger).setLevel(logging.CRITICAL + 1)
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
        self._watch = ClusterWatch(self._client, address)
        self.warnings = self._watch.warnings
        try:
            self._check_scheduler()
            threads = sum(self._watch.usable_workers().values())
        except BaseException:
            self.close()
            raise
        self.threads = min(max(threads * _JOBS_PER_THREAD, _FEWEST_JOBS), _MOST_JOBS)

    def optimize(self, pipeline: Pipeline, options: CheckedOptions) -> Result:
        import distributed

        # As bytes, since Dask would look inside the tuples for tasks.
        job = pickle.dumps((pipeline, options))
        try:
            while (result := self._run_on(list(self._watch.usable_workers()), job)) is None:
                pass
        except BatchStopped:
            raise
        except distributed.KilledWorker:
            return failed(pipeline, "every worker that took it died", 0)
        except (Exception, CancelledError) as error:
            is_lost = self._client.status != "running" or isinstance(error, CancelledError)
            cause = "the scheduler died, or stopped answering" if is_lost else f"a worker failed: {error!r}"
            raise BatchStopped(f"{self._address}: {cause}") from None
        return result

    def interrupt(self) -> None:
        """Make every call of `optimize`, present or future, end at once."""
        self._watch.stop("interrupted")

    def close(self) -> None:
        self.interrupt()
        with contextlib.suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def _check_scheduler(self) -> None:
        """It unpickles each task, so it needs predraw too."""
        try:
            self._client.sync(self._ask_scheduler, callback_timeout=ANSWER_SECONDS)
        except ImportError:
            raise PredrawError(f"{self._address}: the scheduler cannot import this predraw; install it there") from None
        except OSError:
            raise PredrawError(f"{self._address}: the scheduler died, or stopped answering") from None

    async def _ask_scheduler(self) -> None:
        await self._client.run_on_scheduler(eval, ASK_FOR_BUILD)

    def _run_on(self, workers: list[str], job: bytes) -> Result | None:
        """None if all of these workers are gone, and others have come."""
        future = self._client.submit(_run_here, job, self._cache, pure=False, workers=workers)
        while not self._watch.usable_workers().keys().isdisjoint(workers):
            with contextlib.suppress(TimeoutError):
                result: Result = future.result(timeout=POLL_SECONDS * 2)
                return result
        return None


@functools.cache
def _devices(thread: int, cache: bool) -> Devices:
    return Devices(cache=cache)


def _run_here(job: bytes, cache: bool) -> Result:
    pipeline, options = pickle.loads(job)
    return optimize_pipeline(pipeline, options, _devices(threading.get_ident(), cache))
