"""`predraw stats`: what real drivers' compilers make of shaders."""

import functools
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from predraw.build.paths import PIPE, Input, named_path
from predraw.build.source_options import SourceOptions, check_source_options
from predraw.build.sources import find_shaders, read_entry_point
from predraw.device.compiler import DEFAULT_TIME_LIMIT, DEVICE, Compiler
from predraw.device.outcome import Outcome
from predraw.optimizer.executed_work import executed_work_of_all
from predraw.report.loops import Loops
from predraw.report.statistics_file import StatisticsFile
from predraw.support.errors import PredrawError, describe
from predraw.support.files import StrPath, write_output
from predraw.targets import Statistics, Target, load_target, target_names

DEFAULT_TIMEOUT = DEFAULT_TIME_LIMIT


@dataclass(frozen=True)
class StatsResult:
    """One target's statistics. Shaders are named as in an output folder."""

    target: str
    driver: str
    shaders: Mapping[str, Mapping[str, float]]
    """Each shader's statistics, under the driver's names."""
    failed: Mapping[str, str]
    """The reason for each shader that has none."""
    headline: tuple[str, ...]
    """The statistics to look at first, starting with the target's cost."""
    errors: tuple[str, ...]
    """A message for each of `failed` that is bad input, and not just beyond this driver."""
    warnings: tuple[str, ...]
    loops: Mapping[str, Loops] = field(default_factory=dict)
    """For each of `shaders`, what `report` needs to see whether its loops changed."""

    def to_json(self) -> str:
        """The text of the statistics file that `report` reads."""
        return StatisticsFile(self.target, self.driver, self.shaders, self.failed, self.loops).to_json()


def stats(
    inputs: StrPath | Sequence[StrPath],
    *,
    target: StrPath | Sequence[StrPath],
    output: StrPath | None = None,
    specialization: Mapping[int | str, bool | int | float] | None = None,
    link: bool = False,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    cache: bool = True,
    mesa: StrPath | None = None,
    progress: Callable[[int, int], None] | None = None,
    **source: Unpack[SourceOptions],
) -> list[StatsResult]:
    """Compile shaders with each target's real driver, and return one result per target.

    A target is a name, a TOML file, `all`, or `device` for the machine's GPU. `output` is a JSON file or `-`. With
    several targets it is a folder that gets `TARGET.json` for each, or a name that gets the target before `.json`.
    `specialization` sets constants by id or name, in the shaders that have them. `link` compiles the inputs
    together, as the stages of one pipeline. `timeout` is the seconds that one shader may take. `mesa` is the prefix of
    a Mesa build to use. `progress` is called with (done, total). `include`, `define` and `entry` are as in `opt`.
    """
    if not timeout > 0:
        raise PredrawError(f"the timeout must be more than 0 seconds, not {timeout:g}")
    check_source_options(source)
    targets = _load_targets(_listed(target))
    items = find_shaders(_listed(inputs))
    places = {} if output is None else _output_places(output, targets, items)
    results = []
    with Compiler(jobs=jobs, time_limit=timeout, mesa=None if mesa is None else Path(mesa), cache=cache) as compiler:
        # A missing driver should stop the run at its start, not after the other targets' minutes.
        drivers = [compiler.driver(gpu) for gpu in targets]
        modules, unreadable, warnings = _read_all(items, source)
        if link and unreadable:
            item = next(item for item in items if item.name in unreadable)
            raise PredrawError(f"{item.label}: {unreadable[item.name].failure}")
        work = executed_work_of_all(modules, specialization or {}, jobs=jobs, time_limit=timeout, cache=cache)
        for index, (gpu, driver) in enumerate(zip(targets, drivers, strict=True)):
            step = progress and functools.partial(_overall_progress, progress, index, len(targets))
            if link:
                outcomes = compiler.compile_linked(modules, gpu, specialization)
                if refusal := next((outcome.failure for outcome in outcomes.values() if outcome.bad_input), None):
                    labels = [item.label for item in items]
                    raise PredrawError(f"{', '.join(labels[:5])}{', ...' * (len(labels) > 5)}: {refusal}")
            else:
                outcomes = compiler.compile(modules, gpu, specialization, step) | unreadable
            compiler.close()
            result = _result(gpu, driver, items, outcomes, specialization or {}, work)
            results.append(replace(result, warnings=(*warnings, *result.warnings)))
            if place := places.get(gpu.name):
                write_output(place, results[-1].to_json().encode())
    return results


def _listed(value: StrPath | Sequence[StrPath]) -> list[StrPath]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)


def _load_targets(names: list[StrPath]) -> list[Target]:
    targets: dict[str, Target] = {}
    for name in names:
        if name == "all":
            chosen = [gpu for gpu in map(load_target, target_names()) if gpu.driver.icd]
        else:
            chosen = [DEVICE if name == DEVICE.name else load_target(name)]
        for gpu in chosen:
            if targets.setdefault(gpu.name, gpu) != gpu:
                raise PredrawError(f"two different targets are named {gpu.name}")
    if not targets:
        raise PredrawError("no target was given")
    return list(targets.values())


def _output_places(output: StrPath, targets: list[Target], items: list[Input]) -> dict[str, Path]:
    place = named_path(output, "the output")
    as_folder = place != PIPE and (os.fspath(output).endswith(("/", os.sep)) or place.is_dir())
    if len(targets) == 1 and not as_folder:
        if place != PIPE and place.exists() and any(item.path.resolve() == place.resolve() for item in items):
            raise PredrawError(f"{place}: is an input, and would be overwritten")
        return {targets[0].name: place}
    if place == PIPE:
        raise PredrawError("standard output takes one target; give -o a folder")
    if place.suffix == ".json" and not as_folder:
        return {target.name: place.with_name(f"{place.stem}.{target.name}.json") for target in targets}
    if place.exists() and not place.is_dir():
        raise PredrawError(f"{place}: is a file, but the output must be a folder")
    return {target.name: place / f"{target.name}.json" for target in targets}


def _read_all(items: list[Input], source: SourceOptions) -> tuple[dict[str, bytes], dict[str, Outcome], list[str]]:
    """The modules, what could not be read, and the source compilers' warnings."""
    modules, unreadable, warnings = {}, {}, list[str]()
    for item in items:
        try:
            modules[item.name], _, said = read_entry_point(item, source)
            warnings += said
        except (PredrawError, OSError) as error:
            unreadable[item.name] = Outcome({}, describe(error).removeprefix(f"{item.label}: "), bad_input=True)
    return modules, unreadable, warnings


def _overall_progress(progress: Callable[[int, int], None], index: int, targets: int, done: int, total: int) -> None:
    progress(index * total + done, targets * total)


def _result(
    target: Target,
    driver: str,
    items: list[Input],
    outcomes: Mapping[str, Outcome],
    constants: Iterable[int | str],
    work: Mapping[str, Loops],
) -> StatsResult:
    ordered = sorted(outcomes.items())
    shaders = {name: outcome.statistics for name, outcome in ordered if outcome.failure is None}
    failed = {name: outcome.failure for name, outcome in ordered if outcome.failure is not None}
    errors = tuple(f"{item.label}: {failed[item.name]}" for item in items if outcomes[item.name].bad_input)
    unused = [name for name in constants if shaders and not any(name in outcome.specialized for _, outcome in ordered)]
    reported = dict.fromkeys(name for statistics in shaders.values() for name in statistics)
    absent = [name for name in _chosen(target.statistics) if shaders and name not in reported]
    warnings = (
        *(f"no shader has the specialization constant {name}" for name in unused),
        *(f"{target.name}: it names the statistic {name!r}, which its driver did not report" for name in absent),
    )
    loops = {name: work[name]._replace(machine=outcomes[name].loops) for name in shaders}
    return StatsResult(target.name, driver, shaders, failed, _headline(target, reported), errors, warnings, loops)


def _headline(target: Target, reported: Collection[str]) -> tuple[str, ...]:
    """The target's chosen statistics. A real GPU borrows those of the built-in target whose names its driver uses."""
    for candidate in (target, *map(load_target, target_names())):
        chosen = _chosen(candidate.statistics)
        if chosen and (candidate is target or all(name in reported for name in chosen)):
            return tuple(name for name in chosen if name in reported)
    return tuple(reported)


def _chosen(names: Statistics) -> list[str]:
    chosen = (names.cost, names.latency, *names.watch, *names.registers, *names.occupancy[:1], *names.spills)
    return [name for name in dict.fromkeys(chosen) if name]
