"""Takes the units of a run through the cache and the workers, to their files."""

import functools
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from predraw.build.options import DEFAULT_CACHE_MIB, FileOptions
from predraw.build.plan import Unit
from predraw.build.processing import Processed, process
from predraw.build.sources import is_source
from predraw.optimizer.devices import Devices
from predraw.optimizer.optimize import optimize_pipeline
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Result
from predraw.support.cache_folder import cache_folder
from predraw.support.pool import map_on_threads, usable_cores
from predraw.support.store import Store

if TYPE_CHECKING:
    from predraw.build.cache import ResultCache
    from predraw.build.cluster import Cluster
    from predraw.build.processes import Processes


class _NotCached(Exception):
    pass


def run_batch(units: Sequence[Unit], options: FileOptions, devices: Devices) -> Generator[Processed, None, None]:
    """What became of each unit, in order."""
    with ExitStack() as stack:
        cache = open_cache(options, stack) if _wants_cache(units, options) else None
        workers = start_workers([unit.recipe.options for unit in units], options, stack)
        optimize = workers.optimize if workers else functools.partial(optimize_pipeline, devices=devices)

        def find_or_make(pipeline: Pipeline, unit: Unit) -> tuple[Result, bool]:
            make = functools.partial(optimize, pipeline, unit.recipe.options)
            return cache.find_or_make(pipeline, unit.recipe.key, make) if cache else (make(), False)

        def find(pipeline: Pipeline, unit: Unit) -> tuple[Result, bool]:
            if cache and (result := cache.find(pipeline, unit.recipe.key)):
                return result, True
            raise _NotCached

        if workers is None:
            yield from (process(unit, options, find_or_make) for unit in units)
            return
        # Threads that only read the cache would fight for the interpreter's lock, so they start at the first real work.
        done = 0
        try:
            while done < len(units) and not is_source(units[done].inputs[0].path):
                yield process(units[done], options, find)
                done += 1
        except _NotCached:
            pass
        work = functools.partial(process, options=options, result_of=find_or_make)
        with closing(map_on_threads(work, units[done:], workers.threads, workers.interrupt)) as results:
            for processed in results:
                warned = (file._replace(warnings=(*file.warnings, *workers.warnings)) for file in processed.files)
                yield processed._replace(files=tuple(warned))


def _wants_cache(units: Sequence[Unit], options: FileOptions) -> bool:
    first = units[0].recipe.options
    # One shader takes little longer to optimize than to look up, unless a driver has a part in it.
    is_asked_for = options.get("cache") or options.get("cache_dir")
    return not first.keeps_steps and bool(len(units) > 1 or is_asked_for or first.drivers)


def open_cache(options: FileOptions, stack: ExitStack) -> "ResultCache":
    from tempfile import TemporaryDirectory

    from predraw.build.cache import ResultCache

    if options.get("cache") is False:
        # Identical inputs are still done once, and their results do not pile up in memory.
        return ResultCache(Store(Path(stack.enter_context(TemporaryDirectory(prefix="predraw-"))), None))
    limit = (options.get("cache_size") or DEFAULT_CACHE_MIB) << 20
    return ResultCache(Store(Path(options.get("cache_dir") or cache_folder(), "opt"), limit))


def start_workers(
    work: Sequence[CheckedOptions], options: FileOptions, stack: ExitStack
) -> "Processes | Cluster | None":
    """None when this process will do."""
    cache = options.get("cache") is not False
    if (scheduler := options.get("scheduler")) is not None:
        from predraw.build.cluster import Cluster

        return stack.enter_context(closing(Cluster(scheduler, cache=cache)))
    size = min(options.get("jobs") or usable_cores(), len(work))
    # Timings would measure one another.
    if size <= 1 or any(checked.is_timed for checked in work):
        return None
    from predraw.build.processes import Processes

    return stack.enter_context(Processes(size, cache=cache))
