"""`predraw opt`: optimize files and folders."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Unpack, cast

from predraw.build.arrays import FORMATS
from predraw.build.batch import run_batch
from predraw.build.name_check import NameCheck
from predraw.build.options import FileOptions
from predraw.build.paths import named_path
from predraw.build.plan import plan_units
from predraw.build.processing import FileResult
from predraw.build.recipes import Recipes
from predraw.build.settings_file import load_project
from predraw.layer.index_names import CAPTURE_INDEX
from predraw.optimizer.devices import Devices
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath, write_atomically
from predraw.support.flags import given, refuse_unknown


class BatchResult(NamedTuple):
    """What became of each input, in the order of the inputs."""

    files: tuple[FileResult, ...]

    @property
    def errors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(file.error for file in self.files if file.error))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Each one once."""
        return tuple(dict.fromkeys(warning for file in self.files for warning in file.warnings))


def optimize_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    progress: Callable[[int, int], None] | None = None,
    on_file: Callable[[FileResult], None] | None = None,
    **options: Unpack[FileOptions],
) -> BatchResult:
    """Optimize shaders and folders of them into `output`. Every flag of `predraw opt` is a keyword argument.

    The input may also be one capture, and `output` is then the folder of its plan.

    An option left as None comes from the settings file, if there is one. `config` is that file's path, or True to
    look for `predraw.toml` from the working folder upward. Bad options raise `PredrawError` before anything is
    written. A bad input does not: it gets an `error` in the result, and the others are written. `progress` is called
    with (done, total), and `on_file` with each input's result, in order and on the calling thread.
    """
    refuse_unknown(options, FileOptions)
    project = load_project(options.get("config", False))
    options = cast(FileOptions, {**project.batch, **given(options, FileOptions)})
    _check(options)
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if captures := [Path(path) for path in paths if Path(path, CAPTURE_INDEX).is_file()]:
        from predraw.build.captures import optimize_capture

        if len(paths) > 1:
            raise PredrawError(f"{captures[0]}: is a capture, and must be the only input")
        plan = named_path(output, "the plan")
        return BatchResult(optimize_capture(captures[0], plan, options, project, progress, on_file))
    files: list[FileResult] = []
    rules, names = bytearray(), NameCheck()
    with Devices(cache=options.get("cache") is not False) as devices:
        units = plan_units(paths, output, options, Recipes(project, options, devices))
        total = sum(len(unit.inputs) for unit in units)
        with closing(run_batch(units, options, devices)) as batch:
            for unit, processed in zip(units, batch, strict=True):
                rules += processed.rule
                if processed.files[0].error is None:
                    names.note(unit, processed.unknown)
                for file in processed.files:
                    files.append(file)
                    if on_file:
                        on_file(file)
                if progress:
                    progress(len(files), total)
    if (depfile := options.get("depfile")) is not None and rules:
        write_atomically({Path(depfile): bytes(rules)})
    names.finish()
    return BatchResult(tuple(files))


def _check(options: FileOptions) -> None:
    if (jobs := options.get("jobs")) is not None and jobs < 1:
        raise PredrawError(f"the number of jobs must be at least 1, not {jobs}")
    if (size := options.get("cache_size")) is not None and size < 1:
        raise PredrawError(f"the cache's size must be at least 1 MiB, not {size}")
    if (format := options.get("format", "spirv")) not in FORMATS:
        raise PredrawError(f"unknown format {format!r}; the valid ones are {', '.join(FORMATS)}")
