"""Shares a few workers between the threads that feed them.

with Pool(Worker(Launch()) for _ in range(usable_cores())) as pool:
    for result in pool.map(lambda worker, path: worker.call(measure, path), paths):
        ...
"""

import contextlib
import itertools
import os
import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Generic, Protocol, Self, TypeVar

from predraw.support.errors import PredrawError

# Enough that no thread waits for the caller, without a future for each of a batch's 100,000 items at once.
_MAX_SUBMITTED = 1024


class Interruptible(Protocol):
    """A `Worker`, or something that holds workers."""

    def interrupt(self) -> None: ...
    def close(self) -> None: ...


_Worker = TypeVar("_Worker", bound=Interruptible)
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Pool(Generic[_Worker]):
    """Lends each worker to one thread at a time."""

    def __init__(self, workers: Iterable[_Worker]) -> None:
        self.is_interrupted = False
        self._workers = list(workers)
        # Last in, first out, so that a light load keeps to the workers that are already warm.
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    @contextlib.contextmanager
    def borrow(self) -> Iterator[_Worker]:
        """Wait for an idle worker."""
        worker = self._idle.get()
        try:
            self.refuse_if_interrupted()
            yield worker
        finally:
            self._idle.put(worker)

    def map(
        self,
        work: Callable[[_Worker, _Item], _Result],
        items: Iterable[_Item],
        progress: Callable[[int], None] | None = None,
    ) -> Generator[_Result, None, None]:
        """`map_on_threads`, with a borrowed worker for each item."""

        def borrowing(item: _Item) -> _Result:
            with self.borrow() as worker:
                return work(worker, item)

        return map_on_threads(borrowing, items, len(self._workers), self.interrupt, progress)

    def interrupt(self) -> None:
        """From any thread, end the calls in progress, and lend no more."""
        self.is_interrupted = True
        for worker in self._workers:
            worker.interrupt()

    def refuse_if_interrupted(self) -> None:
        """A borrower that makes several calls asks between them, since each call would start a new process."""
        if self.is_interrupted:
            raise PredrawError("interrupted")

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def map_on_threads(
    work: Callable[[_Item], _Result],
    items: Iterable[_Item],
    threads: int,
    interrupt: Callable[[], None],
    progress: Callable[[int], None] | None = None,
) -> Generator[_Result, None, None]:
    """The results in the items' order. `progress` is given the number finished, in any order, on the caller's thread.

    On an error or Ctrl-C, or if the generator is closed, it calls `interrupt` and waits for the threads, so that files
    being written are finished.
    """
    from concurrent.futures import Future, ThreadPoolExecutor

    unreported: deque[Future[_Result]] = deque()
    finished: queue.SimpleQueue[Future[_Result]] = queue.SimpleQueue()
    remaining, submitted, done = iter(items), 0, 0
    with ThreadPoolExecutor(threads) as executor:
        try:
            while True:
                for item in itertools.islice(remaining, _MAX_SUBMITTED - (submitted - done)):
                    unreported.append(executor.submit(work, item))
                    unreported[-1].add_done_callback(finished.put)
                    submitted += 1
                if done == submitted:
                    return
                finished.get()
                done += 1
                while unreported and unreported[0].done():
                    yield unreported.popleft().result()
                if progress:
                    progress(done)
        except BaseException:
            executor.shutdown(wait=False, cancel_futures=True)
            interrupt()
            raise


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(jobs: int | None) -> int:
    """What `--jobs` asks for, or else one for each core."""
    if jobs is not None and jobs < 1:
        raise PredrawError(f"the number of jobs must be at least 1, not {jobs}")
    return jobs or usable_cores()
