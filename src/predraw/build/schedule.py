"""Feeds a batch to its workers a few units at a time, and does each distinct job once."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Protocol, TypeVar

from predraw.api.optimize import Optimized
from predraw.build.cache import ResultCache, job_key
from predraw.build.job import Job, Product, Runner

# How far the others may get ahead of a slow unit. Only their small reports wait, not their modules.
_WINDOW = 1024

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Workers(Protocol):
    threads: int
    """How many callers keep them busy."""

    def run(self, job: Job) -> Product: ...
    def stop(self) -> None: ...
    def close(self) -> None: ...


def in_order(work: Callable[[_Item], _Result], items: Iterable[_Item], workers: Workers) -> "Generator[_Result]":
    """`map`, on threads. If it is interrupted, the workers are stopped and files being written are finished."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[_Result]] = deque()
    with ThreadPoolExecutor(workers.threads) as threads:
        try:
            for item in items:
                pending.append(threads.submit(work, item))
                if len(pending) >= _WINDOW:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BaseException:
            threads.shutdown(wait=False, cancel_futures=True)
            workers.stop()
            raise


class Memo:
    """Answers from the cache where it can. A thread waits for another that is already on the same job."""

    def __init__(self, run: Runner, cache: ResultCache) -> None:
        self._run = run
        self._cache = cache
        self._running: set[str] = set()
        self._turn = threading.Condition()

    def produce(self, job: Job, description: bytes) -> tuple[Product, bool]:
        """The product, and whether it was made before."""
        key = job_key(job, description)
        with self._turn:
            self._turn.wait_for(lambda: key not in self._running)
            self._running.add(key)
        try:
            if (result := self._cache.load(key, job)) is not None:
                return Product(result), True
            product = self._run(job)
            if product.is_repeatable and isinstance(product.result, Optimized):
                self._cache.store(key, job, product.result)
            return product, False
        finally:
            with self._turn:
                self._running.remove(key)
                self._turn.notify_all()
