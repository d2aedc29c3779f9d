"""Judges the candidates of `--tune --device` by their measured time."""

import math

from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Message, Result
from predraw.optimizer.tuning import CannotJudge, Judge
from predraw.optimizer.verifying import run_stages
from predraw.passes.settings import Settings
from predraw.verifier.session import Verifier

_INPUT_SETS = 4
"""Enough to find one that is worth timing. A thorough comparison is the job of `--verify`."""


class TimeJudge(Judge):
    def __init__(self, pipeline: Pipeline, settings: Settings, verifier: Verifier) -> None:
        super().__init__(pipeline)
        self._pipeline, self._settings, self._verifier = pipeline, settings, verifier
        self._timed: set[int] = set()

    def score(self, name: str, result: Result) -> tuple[float, ...] | None:
        """The intervals' upper ends count, so that only a gain beyond doubt beats the original."""
        highs = []
        for stage, (original, spirv) in enumerate(zip(self._pipeline.stages, result.modules, strict=True)):
            if spirv == original.spirv:
                continue
            verdict = run_stages(
                self._pipeline, self._settings, result, self._verifier, [stage], input_sets=_INPUT_SETS, time=True
            )
            if (timing := verdict.timing) is None:
                # A time limit or a crash can be the cause.
                self.is_repeatable = False
                if verdict.outcome == "inconclusive" and stage not in self._timed:
                    raise CannotJudge(f"left unchanged, since it cannot be timed: {verdict.reason}", (stage,))
                self.lines[stage].append(f"{name}: rejected: {verdict.outcome}: {verdict.reason}")
                if verdict.outcome == "differs":
                    self.warnings.append(Message(f"--tune rejected {name}, which differs: {verdict.reason}", (stage,)))
                return None
            self._timed.add(stage)
            is_slower = timing.interval[0] > 1
            self.lines[stage].append(f"{name}: {timing.describe()}" + "; rejected: it is slower" * is_slower)
            if is_slower:
                return None
            highs.append(timing.interval[1] if timing.is_conclusive else max(1, timing.interval[1]))
        return (math.fsum(map(math.log, highs)),)
