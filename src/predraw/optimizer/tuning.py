"""`--tune`: a short search among settings, in which the targets' real compilers are the judges."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from predraw.api.optimize import Optimized
from predraw.build.job import Job, Product, attempt, reverted, stand_in
from predraw.device.compiler import Compiler
from predraw.optimizer.candidates import Candidate, first_candidates, nearby_candidates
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
    product: Product
    result: Optimized
    score: tuple[float, ...] | None
    """Lower is better, and the original has zeros. None if it hurt."""


class _Uncompilable(Exception):
    """The driver refuses the original, so there is nothing to compare with."""


def tune(job: Job, untuned: Product, compiler: Compiler) -> Product:
    """The best candidate that hurts no stage on any target, or else the original."""
    assert isinstance(untuned.result, Optimized)
    search = _Search(job, compiler)
    try:
        search.run(untuned)
        best = search.winner()
    except _Uncompilable as refusal:
        search.warnings.append(str(refusal))
        best = None
    result = best.result if best else reverted(job, untuned.result)
    if job.recipe.request.settings.explain:
        if best:
            outcome = f"kept {best.candidate.name}"
        else:
            outcome = "kept the original, since no candidate " + ("beat it" if search.trials else "changed it")
        explanation = {
            name: (*decisions, *(f"tune: {line}" for line in (*lines, outcome)))
            for (name, decisions), lines in zip(result.explanation.items(), search.lines, strict=True)
        }
        result = result._replace(explanation=explanation)
    result = result._replace(warnings=tuple(dict.fromkeys([*result.warnings, *search.warnings])))
    return Product(result, best.product.dumps if best else (), search.is_repeatable)


class _Search:
    def __init__(self, job: Job, compiler: Compiler) -> None:
        self.trials: list[Trial] = []
        self.lines: list[list[str]] = [[] for _ in job.modules]
        self.warnings: list[str] = []
        self.is_repeatable = True
        self._job = job
        self._compiler = compiler
        self._measured: dict[tuple[int, bytes], Statistics | str] = {}

    def run(self, untuned: Product) -> None:
        settings = self._job.recipe.request.settings
        tried = []
        seen = {self._job.modules}
        for candidate in self._candidates():
            if candidate.settings in tried:
                continue
            tried.append(candidate.settings)
            product = untuned if candidate.settings == settings else attempt(self._job, candidate.settings)
            if isinstance(result := product.result, str):
                self.warnings.append(f"{result}; --tune went on without the candidate {candidate.name!r}")
            elif (modules := tuple(result.modules.values())) not in seen:
                seen.add(modules)
                self.trials.append(Trial(candidate, product, result, self._score(candidate.name, modules)))
            if len(self.trials) >= MOST_COMPILED or len(tried) >= MOST_ATTEMPTS:
                break

    def winner(self) -> Trial | None:
        """Of equals the first wins, so the untuned result stands unless something beats it."""
        gains = (each for each in self.trials if each.score and each.score < (0.0,) * len(each.score))
        return min(gains, key=lambda each: each.score or (), default=None)

    def _candidates(self) -> Iterator[Candidate]:
        recipe = self._job.recipe
        yield from first_candidates(recipe.request.settings)
        if self.trials:
            # Where nothing won, the candidate that did most has the most parts to take away.
            base = self.winner() or self.trials[-1]
            paid = [name for passes in base.result.passes.values() for name in passes]
            yield from nearby_candidates(base.candidate, paid, recipe.tuned_for)

    def _score(self, name: str, modules: Sequence[bytes]) -> tuple[float, ...] | None:
        prefer = self._job.recipe.request.settings.prefer
        changes = []
        for index, target in enumerate(self._job.recipe.tuned_for):
            for stage, spirv in enumerate(modules):
                if spirv == self._job.modules[stage]:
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
        target, spirv = self._job.recipe.tuned_for[index], self._job.modules[stage]
        is_new = (index, spirv) not in self._measured
        statistics = self._measure(index, spirv)
        if not isinstance(statistics, str) and target.statistics.cost not in statistics:
            statistics = f"it does not report the target's cost statistic, {target.statistics.cost!r}"
        if isinstance(statistics, str):
            cause = f"the driver for {target.name} cannot judge it: {statistics}"
            raise _Uncompilable(f"{stand_in(stage)}: left unchanged, since {cause}")
        if is_new:
            self.lines[stage].append(f"{target.name}: the original: {_figures(statistics, target)}")
        return statistics

    def _measure(self, index: int, spirv: bytes) -> Statistics | str:
        """The statistics on one of the targets, or why there are none."""
        if (index, spirv) not in self._measured:
            outcome = self._compiler.compile({"": spirv}, self._job.recipe.tuned_for[index])[""]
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
        old, new = (sum(max(each.get(name, 0), 0) for name in names) for each in (before, after))
        return math.log1p(new) - math.log1p(old)

    names = target.statistics
    ties = (change(*names.spills), change(names.cost), -change(*names.occupancy), change(names.latency))
    return change(_goal(target, prefer)), *ties


def _figures(statistics: Statistics, target: Target) -> str:
    names = target.statistics
    spills = (name for name in names.spills if statistics.get(name))
    shown = dict.fromkeys((names.cost, names.latency, names.size, *names.registers[:1], *names.occupancy[:1], *spills))
    return ", ".join(f"{name} {round(statistics[name], 2)}" for name in shown if name in statistics)
