"""Makes the findings of one pipeline."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from predraw.advice.findings import Finding, percent
from predraw.advice.outcome import LOSES_PRECISION, Outcomes
from predraw.advice.source.places import Place, Places
from predraw.advice.survey import Surveyed, survey
from predraw.advice.waste import Waste
from predraw.passes.cleanup.debug_info import detach_debug_info
from predraw.passes.context import Context, PipelineContext
from predraw.passes.preamble.blockers import Blocker
from predraw.passes.preamble.explaining import TRACE_COST
from predraw.spirv import Line, Module

MIN_SHARE = 0.02
_LEAST_SAVING = 2.0
"""In a shader that does next to nothing, one operation is a large share, and still no gain that could be measured."""
_WIDE_REACH = 0.25
_MAX_LINES_NAMED = 6


class Advised(NamedTuple):
    finding: Finding
    """Its `file` is empty if the module names none."""
    waste: Waste


class StageAdvice(NamedTuple):
    listed: tuple[Advised, ...] = ()
    """The largest saving first."""
    small: tuple[float, ...] = ()
    """The shares of the others."""
    cost: float = 0.0
    promotable: float = 0.0


def mark_origins(module: Module) -> None:
    """Have each instruction's line say which of the input's it is. All that a pass makes of one then says so too."""
    detach_debug_info(module)
    module.has_debug_info = False
    for function in module.functions:
        for value in function.instructions():
            old = value.line or Line()
            value.line = Line(old.markers, old.debug_line, origin=value.id)


def advise_stages(
    pipeline: PipelineContext,
    places: Sequence[Places],
    min_share: float = MIN_SHARE,
    real_run: Sequence[Context] | None = None,
) -> list[StageAdvice]:
    """The pipeline's modules must have their origins marked, and are used up."""
    surveys, outcomes = survey(pipeline), Outcomes(pipeline, real_run)
    advice = []
    for position, (entries, own) in enumerate(zip(surveys, places, strict=True)):
        listed: dict[tuple[str, int], Advised] = {}
        small = []
        for entry in entries:
            for waste, copies in _gathered(entry, own, min_share):
                is_large = waste.saving >= max(min_share * entry.cost, _LEAST_SAVING * bool(min_share))
                if not is_large and waste.reach < max(_WIDE_REACH, min_share) * entry.cost + _LEAST_SAVING:
                    small.append(waste.saving / entry.cost)
                    continue
                blockers = outcomes.blockers(position, waste)
                taken = outcomes.share_taken(position, waste) if blockers else 0.0
                storage = ["--bind auto"] * waste.lacks_storage(pipeline.storage.grants)
                finding = _finding(waste, copies, entry.cost, own)._replace(
                    cure=_cure(waste, blockers, storage),
                    blocked=_blocked(blockers, storage, taken) if blockers else None,
                )
                # Entry points can share a function.
                listed.setdefault((waste.kind, waste.origin), Advised(finding, waste))
        ranked = sorted(listed.values(), key=lambda advised: -advised.finding.saving)
        cost, promotable = sum(entry.cost for entry in entries), sum(entry.promotable for entry in entries)
        advice.append(StageAdvice(tuple(ranked), tuple(small), cost, promotable))
    return advice


def _gathered(entry: Surveyed, places: Places, min_share: float) -> list[tuple[Waste, list[int]]]:
    """One waste for each expression, and for expressions that differ only in numbers. Each with their origins."""
    totals: Counter[tuple[str, str]] = Counter()
    for waste in entry.wastes:
        totals[waste.kind, waste.message] += waste.saving  # type: ignore[assignment]
    by_origin: dict[object, list[Waste]] = {}
    for waste in entry.wastes:
        by_origin.setdefault((waste.kind, waste.origin), []).append(waste)
    alike: dict[object, list[Waste]] = {}
    for key, group in by_origin.items():
        waste = _joined(group)
        # Outlines need the input decoded again, which is no use if all of these together are too small.
        may_add_up = totals[waste.kind, waste.message] >= min_share * entry.cost and waste.kind != "uniform-branch"
        outline = (waste.kind, waste.message, waste.needs, places.outline(waste.origin)) if may_add_up else key
        alike.setdefault(outline, []).append(waste)
    groups = [sorted(group, key=lambda waste: waste.origin) for group in alike.values()]
    return [(_joined(group)._replace(origin=group[0].origin), [waste.origin for waste in group]) for group in groups]


def _joined(wastes: list[Waste]) -> Waste:
    """With the words of the largest."""
    parts: dict[int, float] = {}
    for waste in wastes:
        for origin, cost in waste.parts.items():
            parts[origin] = parts.get(origin, 0.0) + cost
    return max(wastes, key=lambda waste: waste.saving)._replace(
        saving=sum(waste.saving for waste in wastes),
        parts=parts,
        needs=tuple(dict.fromkeys(need for waste in wastes for need in waste.needs)),
        reach=sum(waste.reach for waste in wastes),
    )


def _finding(waste: Waste, copies: list[int], total: float, places: Places) -> Finding:
    place, saving = places.of(waste.origin), min(waste.saving, total)
    return Finding(
        place.file,
        place.line,
        waste.kind,
        place.expression,
        round(saving, 2),
        round(saving / total, 4),
        waste.message,
        waste.by_hand,
        cost=round(saving, 2),
        shader_cost=round(total, 2),
        notes=tuple(_notes(waste, copies, total, place, places)),
        column=place.column,
        end_line=place.end_line,
        end_column=place.end_column,
        excerpt=place.excerpt,
    )


def _cure(waste: Waste, blockers: list[Blocker], storage: list[str]) -> str:
    if not blockers:
        return f"{waste.by_hand}, or let `{' '.join(['opt', *storage])}` do that"
    # An edit rounds just as the pass would, and the author may have chosen this order with care.
    return waste.by_hand + ", unless this order is there for precision" * (LOSES_PRECISION in blockers)


def _blocked(blockers: list[Blocker], storage: list[str], taken: float) -> str:
    reasons = ", and ".join(dict.fromkeys(blocker.reason for blocker in blockers))
    start = f"opt takes only {percent(taken)} of it" if taken >= 0.05 else "opt leaves it"
    if not all(blocker.cure for blocker in blockers):
        return f"{start}, since {reasons}; only an edit can cure it"
    flags = " ".join(dict.fromkeys([*storage, *(blocker.cure for blocker in blockers)]))
    return f"{start}, since {reasons}; add `{flags}`"


def _notes(waste: Waste, copies: list[int], total: float, place: Place, places: Places) -> Iterable[str]:
    if place.line is None and (place.function or place.variable):
        assigned = [f"assigned to `{place.variable}`"] * bool(place.variable)
        yield ", ".join([f"in `{place.function}`"] * bool(place.function) + assigned)
    if len(copies) > 1:
        lines = _lines(copies, place, places)
        yield f"that counts {len(copies) - 1} more like it{f', on {lines}' * bool(lines)}"
    elif lines := _lines((origin for origin, cost in waste.parts.items() if cost > 100 * TRACE_COST), place, places):
        yield f"that counts the work on {lines}"
    if waste.reach >= _WIDE_REACH * total:
        yield f"it steers {percent(min(waste.reach / total, 1))} of the shader's code, which may cost registers too"
    if waste.note:
        yield waste.note


def _lines(origins: Iterable[int], place: Place, places: Places) -> str:
    """Such as `lines 3, 4 and 7`. Those of the expression itself, and of other files, are left out."""
    own = range(place.line or 0, (place.end_line or place.line or 0) + 1)
    positions = filter(None, map(places.position, filter(None, origins)))
    lines = [str(line) for line in sorted({line for file, line in positions if file == place.file and line not in own})]
    if len(lines) > _MAX_LINES_NAMED:
        return f"{len(lines)} lines from {lines[0]} to {lines[-1]}"
    return f"lines {', '.join(lines[:-1])} and {lines[-1]}" if len(lines) > 1 else f"line {lines[0]}" if lines else ""
