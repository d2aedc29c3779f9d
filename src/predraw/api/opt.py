"""`predraw opt`: optimize files and folders."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from predraw.build.arrays import FORMATS
from predraw.build.job import Job, Product, Runner, run_job
from predraw.build.paths import StrPath
from predraw.build.plan import plan_units
from predraw.build.processing import FileResult, Processed, Processor, Producer
from predraw.build.recipes import Recipes
from predraw.build.settings_file import load_project
from predraw.optimizer.devices import Devices
from predraw.passes.settings import FEATURES, PASSES, PREAMBLE_FORMS, PREFERENCES
from predraw.support.errors import PredrawError
from predraw.support.files import write_atomically

if TYPE_CHECKING:
    from predraw.build.schedule import Workers

__all__ = [
    "DEFAULT_CACHE_MIB",
    "FEATURES",
    "FORMATS",
    "PASSES",
    "PREAMBLE_FORMS",
    "PREFERENCES",
    "BatchResult",
    "FileResult",
    "optimize_files",
]

DEFAULT_CACHE_MIB = 1024


class BatchResult(NamedTuple):
    """What became of each input, in the order of the inputs."""

    files: tuple[FileResult, ...]

    @property
    def errors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.error for each in self.files if each.error))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Each one once."""
        return tuple(dict.fromkeys(warning for each in self.files for warning in each.warnings))


def optimize_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    target: StrPath | Sequence[StrPath] | None = None,
    passes: str | Sequence[str] | None = None,
    exact: bool | None = None,
    invariant_position: bool | None = None,
    prefer: str | None = None,
    bind: str | Sequence[str] | None = None,
    push: str | None = None,
    allow: str | Sequence[str] | None = None,
    preamble: str | None = None,
    preamble_inputs: str | Sequence[str] | None = None,
    explain: bool | None = None,
    tune: bool | None = None,
    verify: bool | None = None,
    link: bool = False,
    manifest: StrPath | None = None,
    format: str = "spirv",
    fixed_outputs: bool = False,
    depfile: StrPath | None = None,
    dump_passes: StrPath | None = None,
    config: StrPath | bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool | None = None,
    cache_dir: StrPath | None = None,
    cache_size: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    on_file: Callable[[FileResult], None] | None = None,
) -> BatchResult:
    """Optimize shaders and folders of them into `output`, as `predraw opt` does with the flags of the same names.

    An option left as None comes from the settings file, if there is one. `config` is that file's path, or True to
    look for `predraw.toml` from the working folder upward. Bad options raise `PredrawError` before anything is
    written. A bad input does not: it gets an `error` in the result, and the others are written. `progress` is called
    with (done, total), and `on_file` with each input's result, in order and on the calling thread.
    """
    project = load_project(config)
    given = {"jobs": jobs, "cache": cache, "cache_dir": cache_dir, "cache_size": cache_size}
    batch = _Batch(**{**project.batch, **{name: value for name, value in given.items() if value is not None}})
    batch.check()
    if format not in FORMATS:
        raise PredrawError(f"unknown format {format!r}; the valid ones are {', '.join(FORMATS)}")
    flags = {
        "target": target, "passes": passes, "exact": exact, "invariant_position": invariant_position,
        "prefer": prefer, "bind": bind, "push": push, "allow": allow, "preamble": preamble,
        "preamble_inputs": preamble_inputs, "explain": explain, "tune": tune, "verify": verify,
    }  # fmt: skip
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    dump, needs_manifest = dump_passes is not None, fixed_outputs or manifest is not None
    with ExitStack() as stack:
        devices = stack.enter_context(Devices(cache=batch.cache is not False))
        recipes = Recipes(project, flags, devices, dump=dump, needs_manifest=needs_manifest)
        units = plan_units(
            paths, output, recipes,
            link=link, manifest=_path(manifest), as_array=format != "spirv", depfile=_path(depfile),
        )  # fmt: skip
        workers = batch.start_workers(scheduler, len(units), stack)
        run = workers.run if workers else functools.partial(run_job, devices=devices)
        first = units[0].prepared.recipe
        produce: Producer = functools.partial(_produce_afresh, run)
        # One shader takes little longer to optimize than to look up, unless a driver has a part in it.
        if not dump and (len(units) > 1 or batch.cache or batch.cache_dir or first.tuned_for or first.verify):
            produce = batch.remembering(run, stack)
        processor = Processor(produce, link, format, fixed_outputs, _path(dump_passes), depfile is not None)
        processed: Iterator[Processed] = map(processor.process, units)
        if workers:
            from predraw.build.schedule import in_order

            processed = stack.enter_context(closing(in_order(processor.process, units, workers)))
        files, rules = _gather(processed, sum(len(unit.inputs) for unit in units), progress, on_file)
    if depfile is not None and rules:
        write_atomically({Path(depfile): rules})
    return BatchResult(files)


class _Batch(NamedTuple):
    """How the work is run, which never changes its result."""

    jobs: int | None = None
    cache: bool | None = None
    cache_dir: StrPath | None = None
    cache_size: int = DEFAULT_CACHE_MIB

    def check(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise PredrawError(f"the number of jobs must be at least 1, not {self.jobs}")
        if self.cache_size < 1:
            raise PredrawError(f"the cache's size must be at least 1 MiB, not {self.cache_size}")

    def start_workers(self, scheduler: str | None, units: int, stack: ExitStack) -> "Workers | None":
        """None when this process will do."""
        if scheduler is not None:
            from predraw.build.cluster import Cluster

            return stack.enter_context(closing(Cluster(scheduler, cache=self.cache is not False)))
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        if (size := min(self.jobs or cores, units)) == 1:
            return None
        from predraw.build.pool import Pool

        return stack.enter_context(closing(Pool(size, cache=self.cache is not False)))

    def remembering(self, run: Runner, stack: ExitStack) -> Producer:
        from predraw.build.cache import ResultCache
        from predraw.build.schedule import Memo
        from predraw.support.cache_folder import cache_folder

        if self.cache is False:
            from tempfile import TemporaryDirectory

            # Identical inputs are still done once, and their results do not pile up in memory.
            store = ResultCache(Path(stack.enter_context(TemporaryDirectory(prefix="predraw-"))), None)
        else:
            store = ResultCache(_path(self.cache_dir) or cache_folder(), self.cache_size << 20)
        return Memo(run, store).produce


def _produce_afresh(run: Runner, job: Job, description: bytes) -> tuple[Product, bool]:
    return run(job), False


def _gather(
    processed: Iterator[Processed],
    total: int,
    progress: Callable[[int, int], None] | None,
    on_file: Callable[[FileResult], None] | None,
) -> tuple[tuple[FileResult, ...], bytes]:
    files: list[FileResult] = []
    rules = bytearray()
    for each in processed:
        rules += each.rule
        for file in each.files:
            files.append(file)
            if on_file:
                on_file(file)
        if progress:
            progress(len(files), total)
    return tuple(files), bytes(rules)


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)
