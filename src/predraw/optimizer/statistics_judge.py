"""Judges the candidates of `--tune` by the statistics of the targets' real compilers."""

import functools
import math
from collections.abc import Mapping

from predraw.device.compiler import Compiler
from predraw.device.outcome import Outcome
from predraw.optimizer.executed_work import executed_work
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Result
from predraw.optimizer.tuning import CannotJudge, Judge
from predraw.passes.known import constants_of
from predraw.report.judgement import find_harm, is_shown_harmless
from predraw.report.loops import LoopChange
from predraw.report.roles import assign_roles
from predraw.targets import Target

CYCLE_TOLERANCE = 5
"""The percentage by which the estimate in cycles may rise. Scheduling alone moves it by a few."""

Statistics = Mapping[str, float]


class StatisticsJudge(Judge):
    def __init__(self, pipeline: Pipeline, options: CheckedOptions, compiler: Compiler) -> None:
        super().__init__(pipeline)
        self._originals = tuple(stage.spirv for stage in pipeline.stages)
        self._options = options
        self._compiler = compiler
        self._measured: dict[tuple[int, bytes], Outcome] = {}
        self._constants = constants_of(options.settings.constants)
        """The original would ship with these too, so its cost at the defaults says nothing."""
        self._work = functools.cache(lambda spirv: executed_work(spirv, self._constants))

    def score(self, name: str, result: Result) -> tuple[float, ...] | None:
        prefer = self._options.settings.prefer
        changes = []
        for index, target in enumerate(self._options.tuned_for):
            for stage, spirv in enumerate(result.modules):
                if spirv == self._originals[stage]:
                    continue
                before, after = self._original(index, stage), self._measure(index, spirv)
                if after.failure:
                    self.lines[stage].append(f"{target.name}: {name}: rejected: {after.failure}")
                    return None
                loops = self._loop_change(self._originals[stage], before, spirv, after)
                harms = "; ".join(_harms(before.statistics, after.statistics, loops, target, prefer))
                line = f"{target.name}: {name}: {_figures(after.statistics, target)}"
                self.lines[stage].append(f"{line}; rejected: {harms}" if harms else line)
                if harms:
                    return None
                changes.append(_change(before.statistics, after.statistics, loops, target, prefer))
        return tuple(map(math.fsum, zip(*changes, strict=True)))

    def _loop_change(self, original: bytes, before: Outcome, spirv: bytes, after: Outcome) -> LoopChange | None:
        if not before.loops and after.loops == 0:
            return None
        old, new = self._work(original), self._work(spirv)
        change = LoopChange(old._replace(machine=before.loops), new._replace(machine=after.loops))
        return change if change.is_change else None

    def _original(self, index: int, stage: int) -> Outcome:
        target, spirv = self._options.tuned_for[index], self._originals[stage]
        is_new = (index, spirv) not in self._measured
        outcome = self._measure(index, spirv)
        if outcome.failure or target.statistics.cost not in outcome.statistics:
            reason = outcome.failure or f"it does not report the target's cost statistic, {target.statistics.cost!r}"
            raise CannotJudge(f"left unchanged, since the driver for {target.name} cannot judge it: {reason}", (stage,))
        if is_new:
            self.lines[stage].append(f"{target.name}: the original: {_figures(outcome.statistics, target)}")
        return outcome

    def _measure(self, index: int, spirv: bytes) -> Outcome:
        if (index, spirv) not in self._measured:
            target = self._options.tuned_for[index]
            self._measured[index, spirv] = self._compiler.compile({"": spirv}, target, self._constants)[""]
            # A busy machine can be the cause. The compiler has its own cache for failures that are certain.
            self.is_repeatable &= self._measured[index, spirv].failure is None
        return self._measured[index, spirv]


def _goal(target: Target, prefer: str) -> str:
    names = target.statistics
    return {"latency": names.latency, "size": names.size}.get(prefer) or names.cost


def _harms(before: Statistics, after: Statistics, loops: LoopChange | None, target: Target, prefer: str) -> list[str]:
    """All that the gate of `report` would flag, and besides that a loss in occupancy, cycles or what is preferred."""
    roles = assign_roles(list(before), target)
    judged = dict.fromkeys((*roles.gated, _goal(target, prefer), *target.statistics.occupancy))
    harms = [harm.description for harm in find_harm(before, after, judged, more_is_better=roles.more_is_better)]
    if prefer == "size":
        return harms
    cycles = find_harm(before, after, [target.statistics.latency], tolerance=CYCLE_TOLERANCE)
    harms += [harm.description for harm in cycles if harm.description not in harms]
    if loops and not is_shown_harmless(loops, before, after, roles):
        harms.append(f"its loops changed, and it may run more: {loops}")
    return harms


def _change(
    before: Statistics, after: Statistics, loops: LoopChange | None, target: Target, prefer: str
) -> tuple[float, ...]:
    """The change in what is preferred, then in what breaks ties. As logarithms, targets with unlike units add up."""

    def change(*names: str) -> float:
        old, new = (sum(max(side.get(name, 0), 0) for name in names) for side in (before, after))
        return math.log1p(new) - math.log1p(old)

    names = target.statistics
    ties = (change(*names.spills), change(names.cost), -change(*names.occupancy), change(names.latency))
    if loops and prefer != "size":
        return math.log1p(sum(loops.after.work)) - math.log1p(sum(loops.before.work)), *ties
    return change(_goal(target, prefer)), *ties


def _figures(statistics: Statistics, target: Target) -> str:
    names = target.statistics
    spills = (name for name in names.spills if statistics.get(name))
    shown = dict.fromkeys((names.cost, names.latency, names.size, *names.registers[:1], *names.occupancy[:1], *spills))
    return ", ".join(f"{name} {round(statistics[name], 2)}" for name in shown if name in statistics)
