"""`--tune`: a short search among settings, judged by the targets' real compilers or by measured time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from predraw.optimizer.attempt import attempt
from predraw.optimizer.candidates import Candidate, first_candidates, nearby_candidates, position_alone
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Message, Result

# Most of the time goes to the driver, and little is left to gain after the first few candidates.
MOST_COMPILED = 4
MOST_ATTEMPTS = 8


class Trial(NamedTuple):
    """A candidate that gave modules of its own."""

    candidate: Candidate
    result: Result
    score: tuple[float, ...] | None
    """Lower is better, and the original has zeros. None if it hurt."""


class CannotJudge(Exception):
    """The driver refuses the original, so there is nothing to compare with. Its arguments make a `Message`."""


class Judge(ABC):
    """Compares candidates with one pipeline's originals."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.lines: list[list[str]] = [[] for _ in pipeline.stages]
        """For `--explain`, by stage."""
        self.warnings: list[Message] = []
        self.is_repeatable = True

    @abstractmethod
    def score(self, name: str, result: Result) -> tuple[float, ...] | None:
        """What `Trial.score` holds."""


def tune(pipeline: Pipeline, options: CheckedOptions, untuned: Result, judge: Judge) -> Result:
    """The best candidate that hurts no stage, or else the original, apart from its position."""
    search = _Search(pipeline, options, judge)
    try:
        search.run(untuned)
        best = search.winner()
    except CannotJudge as refusal:
        judge.warnings.append(Message(*refusal.args))
        best = None
    if best:
        result, outcome = best.result, f"kept {best.candidate.name}"
    elif needed := {name for names in _moved_positions(untuned) for name in names}:
        least = position_alone(options.settings, needed)
        result = attempt(pipeline, options._replace(settings=least.settings))
        outcome = f"kept {least.name}, which must move in every shader or in none"
    else:
        result = untuned.reverted(pipeline)._replace(steps=())
        outcome = "kept the original, since no candidate " + ("beat it" if search.trials else "changed it")
    lines = [[f"tune: {line}" for line in (*own, outcome) if options.settings.explain] for own in judge.lines]
    return result.with_notes(judge.warnings, lines)._replace(is_repeatable=judge.is_repeatable)


def _moved_positions(result: Result) -> list[tuple[str, ...]]:
    return [stage.position_passes for stage in result.stages]


class _Search:
    def __init__(self, pipeline: Pipeline, options: CheckedOptions, judge: Judge) -> None:
        self.trials: list[Trial] = []
        self._pipeline = pipeline
        self._originals = tuple(stage.spirv for stage in pipeline.stages)
        self._options = options
        self._judge = judge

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
                self._judge.warnings.append(error._replace(text=text))
            elif result.modules not in seen and _moved_positions(result) == _moved_positions(untuned):
                seen.add(result.modules)
                self.trials.append(Trial(candidate, result, self._judge.score(candidate.name, result)))
            if len(self.trials) >= MOST_COMPILED or len(tried) >= MOST_ATTEMPTS:
                break

    def winner(self) -> Trial | None:
        """Of equals the first wins, so the untuned result stands unless something beats it."""
        gains = (trial for trial in self.trials if self._beats_original(trial))
        return min(gains, key=lambda trial: trial.score or (), default=None)

    def _beats_original(self, trial: Trial) -> bool:
        """The original is judged with the constants of `--spec`, so to have fixed them is worth a tie."""
        if not trial.score:
            return False
        is_fixed = self._options.settings.constants and any(stage.reliance.constants for stage in trial.result.stages)
        zeros = (0.0,) * len(trial.score)
        return trial.score <= zeros if is_fixed else trial.score < zeros

    def _candidates(self) -> Iterator[Candidate]:
        yield from first_candidates(self._options.settings)
        if self.trials:
            # Where nothing won, the candidate that did most has the most parts to take away.
            base = self.winner() or self.trials[-1]
            paid = [name for stage in base.result.stages for name in stage.passes]
            yield from nearby_candidates(base.candidate, paid, self._options.tuned_for)
