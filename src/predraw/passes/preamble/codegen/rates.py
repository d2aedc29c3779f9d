"""Translates each value as often as its rate asks: once, for each view, for each row, or for each view of each row."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from predraw.analysis.liveness import computed_from
from predraw.analysis.uniformity import BY_ROW, BY_VIEW
from predraw.passes.preamble.analysis import Analysis
from predraw.passes.preamble.choice import Choice
from predraw.passes.preamble.codegen.builder import PreambleBuilder
from predraw.passes.preamble.codegen.rows import RowLoop
from predraw.passes.preamble.codegen.translation import Translation
from predraw.spirv import NO_BLOCK, Instruction
from predraw.support.graphs import reachable

_Copies = dict[Instruction, Instruction]


class Translated(NamedTuple):
    builder: PreambleBuilder
    results: Mapping[Choice, list[tuple[Instruction, ...]]]
    """For each stored value, a result for each view that it differs in, and within that for each trip of its series."""
    loop: RowLoop | None


def translate(builder: PreambleBuilder, choices: Iterable[Choice]) -> Translated:
    """Add the computation of the stored values to the preamble. The loop over the rows, if any, is left open."""
    functions = {choice: _Function(builder, choice.analysis, choice.stored) for choice in choices}
    for function in functions.values():
        function.add_rates(None)
    has_rows = any(choice.analysis.uniformity.rate(value) & BY_ROW for choice in functions for value in choice.stored)
    loop = RowLoop(builder) if has_rows else None
    for function in functions.values() if loop else ():
        function.add_rates(loop)
    return Translated(builder, {choice: [*function.results.values()] for choice, function in functions.items()}, loop)


class _Function:
    def __init__(self, builder: PreambleBuilder, analysis: Analysis, stored: Iterable[Instruction]) -> None:
        self._builder, self._analysis = builder, analysis
        self.results: dict[Instruction, tuple[Instruction, ...]] = dict.fromkeys(stored, ())
        uniformity, all_series = analysis.uniformity, {value: analysis.series.of(value) for value in self.results}
        roots = [value for value, series in all_series.items() if series is None]
        steps = (step for series in all_series.values() if series for step in series.steps)
        roots += (arg for step in steps for arg in uniformity.inputs(step) if uniformity.is_per_draw(arg))
        reached = reachable(roots, lambda value: () if value.block is NO_BLOCK else uniformity.inputs(value))
        self._needed = [value for value in reached if value.block is not NO_BLOCK]
        # The driver must not round a position's values by what else the preamble computes from the same parts.
        self._precise = computed_from(analysis.position.required)
        self._common: _Copies = {}
        self._by_view: dict[int, _Copies] = {}

    def add_rates(self, rows: RowLoop | None) -> None:
        """Add all that is the same for every row, or with `rows`, all that is not."""
        self._common = self._add(self._common, None, rows)
        for view in range(self._analysis.stage.settings.rates.views):
            self._by_view[view] = self._add(self._by_view.get(view, {}) | self._common, view, rows)

    def _add(self, known: _Copies, view: int | None, rows: RowLoop | None) -> _Copies:
        uniformity = self._analysis.uniformity

        def has_this_rate(value: Instruction) -> bool:
            rate = uniformity.rate(value)
            return bool(rate & BY_VIEW) == (view is not None) and bool(rate & BY_ROW) == (rows is not None)

        # Of a loop that ran at a lower rate, only the last trip's values remain, so the loop runs again.
        values = reachable(
            filter(has_this_rate, self._needed),
            lambda value: (arg for arg in uniformity.inputs(value) if not uniformity.is_per_draw(arg)),
        )
        translation = Translation(self._builder, uniformity, self._precise, dict(known), view or 0, rows)
        translation.add_all(values)
        copies = dict(translation.copies)
        for value in filter(has_this_rate, self.results):
            series = self._analysis.series.of(value)
            self.results[value] += translation.tabulate(series) if series else (translation.get(value),)
        return copies
