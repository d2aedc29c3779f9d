"""`--tune`: a short search among settings, in which the targets' real compilers are the judges."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from predraw.device.compiler import Compiler
from predraw.optimizer.attempt import attempt
from predraw.optimizer.candidates import Candidate, first_candidates, nearby_candidates, position_alone
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Message, Result
from predraw.report.judgement import find_harm
from predraw.report.roles import assign_roles
from predraw.targets import Target

# Most of the time goes to the driver, and little is left to gain after the first few candidates.
MOST_COMPILED = 4
MOST_ATTEMPTS = 8

Statistics = Mapping[str, float]


class Trial(NamedTuple):
    """A candidate that gave modules of its own."""

    candidate: Candidate
    result: Result
    score: tuple[float, ...] | None
    """Lower is better, and the original has zeros. None if it hurt."""


class _Uncompilable(Exception):
    """The driver refuses the original, so there is nothing to compare with."""


def tune(pipeline: Pipeline, options: CheckedOptions, untuned: Result, compiler: Compiler) -> Result:
    """The best candidate that hurts no stage on any target, or else the original, apart from its position."""
    search = _Search(pipeline, options, compiler)
    try:
        search.run(untuned)
        best = search.winner()
    except _Uncompilable as refusal:
        search.warnings.append(Message(*refusal.args))
        best = None
    if best:
        result, outcome = best.result, f"kept {best.candidate.name}"
    elif any(_moved_positions(untuned)):
        least = position_alone(options.settings)
        result = attempt(pipeline, options._replace(settings=least.settings))
        outcome = f"kept {least.name}, which must move in every shader or in none"
    else:
        result = untuned.reverted(pipeline)._replace(steps=())
        outcome = "kept the original, since no candidate " + ("beat it" if search.trials else "changed it")
    lines = [[f"tune: {line}" for line in (*own, outcome) if options.settings.explain] for own in search.lines]
    return result.with_notes(search.warnings, lines)._replace(is_repeatable=search.is_repeatable)


def _moved_positions(result: Result) -> list[bool]:
    return [stage.moves_position for stage in result.stages]


class _Search:
    def __init__(self, pipeline: Pipeline, options: CheckedOptions, compiler: Compiler) -> None:
        self.trials: list[Trial] = []
        self.lines: list[list[str]] = [[] for _ in pipeline.stages]
        self.warnings: list[Message] = []
        self.is_repeatable = True
        self._pipeline = pipeline
        self._originals = tuple(stage.spirv for stage in pipeline.stages)
        self._options = options
        self._compiler = compiler
        self._measured: dict[tuple[int, bytes], Statistics | str] = {}

    def run(self, untuned: Result) -> None:
        tried, seen = [], {self._originals}
        for candidate in self._candidates():
            if candidate.settings in tried:
                continue
            tried.append(candidate.settings)
            asked = self._options.settings
            options = self._options._replace(settings=candidate.settings._replace(untuned=asked))
            result = untuned if candidate.settings == asked else attempt(self._pipeline, options)
            if error := result.error:
                text = f"{error.text}; --tune went on without the candidate {candidate.name!r}"
                self.warnings.append(error._replace(text=text))
            elif result.modules not in seen and _moved_positions(result) == _moved_positions(untuned):
                seen.add(result.modules)
                self.trials.append(Trial(candidate, result, self._score(candidate.name, result.modules)))
            if len(self.trials) >= MOST_COMPILED or len(tried) >= MOST_ATTEMPTS:
                break

    def winner(self) -> Trial | None:
        """Of equals the first wins, so the untuned result stands unless something beats it."""
        gains = (trial for trial in self.trials if trial.score and trial.score < (0.0,) * len(trial.score))
        return min(gains, key=lambda trial: trial.score or (), default=None)

    def _candidates(self) -> Iterator[Candidate]:
        yield from first_candidates(self._options.settings)
        if self.trials:
            # Where nothing won, the candidate that did most has the most parts to take away.
            base = self.winner() or self.trials[-1]
            paid = [name for stage in base.result.stages for name in stage.passes]
            yield from nearby_candidates(base.candidate, paid, self._options.tuned_for)

    def _score(self, name: str, modules: Sequence[bytes]) -> tuple[float, ...] | None:
        prefer = self._options.settings.prefer
        changes = []
        for index, target in enumerate(self._options.tuned_for):
            for stage, spirv in enumerate(modules):
                if spirv == self._originals[stage]:
                    continue
                before, after = self._original(index, stage), self._measure(index, spirv)
                if isinstance(after, str):
                    self.lines[stage].append(f"{target.name}: {name}: rejected: {after}")
                    return None
                harms = "; ".join(_harms(before, after, target, prefer))
                line = f"{target.name}: {name}: {_figures(after, target)}"
                self.lines[stage].append(f"{line}; rejected: {harms}" if harms else line)
                if harms:
                    return None
                changes.append(_change(before, after, target, prefer))
        return tuple(map(math.fsum, zip(*changes, strict=True)))

    def _original(self, index: int, stage: int) -> Statistics:
        target, spirv = self._options.tuned_for[index], self._originals[stage]
        is_new = (index, spirv) not in self._measured
        statistics = self._measure(index, spirv)
        if not isinstance(statistics, str) and target.statistics.cost not in statistics:
            statistics = f"it does not report the target's cost statistic, {target.statistics.cost!r}"
        if isinstance(statistics, str):
            cause = f"the driver for {target.name} cannot judge it: {statistics}"
            raise _Uncompilable(f"left unchanged, since {cause}", (stage,))
        if is_new:
            self.lines[stage].append(f"{target.name}: the original: {_figures(statistics, target)}")
        return statistics

    def _measure(self, index: int, spirv: bytes) -> Statistics | str:
        """The statistics on one of the targets, or why there are none."""
        if (index, spirv) not in self._measured:
            outcome = self._compiler.compile({"": spirv}, self._options.tuned_for[index])[""]
            self._measured[index, spirv] = outcome.failure or outcome.statistics
            # A busy machine can be the cause. The compiler has its own cache for failures that are certain.
            self.is_repeatable &= outcome.failure is None
        return self._measured[index, spirv]


def _goal(target: Target, prefer: str) -> str:
    names = target.statistics
    return {"latency": names.latency, "size": names.size}.get(prefer) or names.cost


def _harms(before: Statistics, after: Statistics, target: Target, prefer: str) -> list[str]:
    """All that the gate of `report` would flag, and besides that a loss in occupancy or in what is preferred."""
    roles = assign_roles(list(before), target)
    judged = dict.fromkeys((*roles.gated, _goal(target, prefer), *target.statistics.occupancy))
    return [harm.description for harm in find_harm(before, after, judged, more_is_better=roles.more_is_better)]


def _change(before: Statistics, after: Statistics, target: Target, prefer: str) -> tuple[float, ...]:
    """The change in what is preferred, then in what breaks ties. As logarithms, targets with unlike units add up."""

    def change(*names: str) -> float:
        old, new = (sum(max(side.get(name, 0), 0) for name in names) for side in (before, after))
        return math.log1p(new) - math.log1p(old)

    names = target.statistics
    ties = (change(*names.spills), change(names.cost), -change(*names.occupancy), change(names.latency))
    return change(_goal(target, prefer)), *ties


def _figures(statistics: Statistics, target: Target) -> str:
    names = target.statistics
    spills = (name for name in names.spills if statistics.get(name))
    shown = dict.fromkeys((names.cost, names.latency, names.size, *names.registers[:1], *names.occupancy[:1], *spills))
    return ", ".join(f"{name} {round(statistics[name], 2)}" for name in shown if name in statistics)
