"""Finishes one preamble for all the entry points, or else one for each pipeline that they make."""

from collections.abc import Sequence

from predraw.passes.context import PipelineContext
from predraw.passes.hoisted import Hoisted, RowLayout
from predraw.passes.preamble.codegen.builder import PreambleBuilder
from predraw.passes.preamble.codegen.finishing import finish_preamble
from predraw.passes.preamble.codegen.rates import Translated, translate
from predraw.passes.preamble.entry_points import EntryGroup
from predraw.passes.preamble.payoff import StagePlan
from predraw.passes.preamble.storage.layout import Slot


def translate_plans(plans: Sequence[StagePlan]) -> Translated:
    stages = [plan.stage for plan in plans]
    builder = PreambleBuilder([stage.module for stage in stages], is_exact=stages[0].settings.is_on("exact"))
    return translate(builder, (choice for plan in plans for choice in plan.choices))


def finish_preambles(
    pipeline: PipelineContext,
    plans: Sequence[StagePlan],
    groups: Sequence[EntryGroup],
    whole: Translated,
    slots: Sequence[Slot],
    rows: RowLayout | None,
) -> tuple[Hoisted, ...]:
    """`whole` has the values of all the entry points. Each has one place, whichever pipeline's preamble fills it."""
    if not any(slot.computed for slot in slots):
        return ()
    if len(groups) == 1:
        return (_finish(pipeline, plans, whole, slots, rows),)
    parts: list[tuple[Translated, Hoisted]] = []
    for group in groups:
        own = [_within(group, plan) for plan in plans]
        if any(choice.stored for plan in own for choice in plan.choices):
            part = translate_plans(own)
            parts.append((part, _finish(pipeline, own, part, slots, rows)._replace(entry_points=group.positions)))
    if len(parts) == len(groups) and all(_can_stand_in(whole, part) for part, _ in parts):
        shared = _finish(pipeline, plans, whole, slots, rows)
        if all(_demands(hoisted) == _demands(shared) for _, hoisted in parts):
            return (shared._replace(saving=max(hoisted.saving for _, hoisted in parts)),)
    return tuple(hoisted for _, hoisted in parts)


def _within(group: EntryGroup, plan: StagePlan) -> StagePlan:
    choices = (choice for choice in plan.choices if choice.analysis.uniformity.function in group.functions)
    return StagePlan(plan.stage, tuple(choices))


def _finish(
    pipeline: PipelineContext,
    plans: Sequence[StagePlan],
    translated: Translated,
    slots: Sequence[Slot],
    rows: RowLayout | None,
) -> Hoisted:
    results = {
        (choice, value): result
        for choice, all_results in translated.results.items()
        for value, result in zip(choice.stored, all_results, strict=True)
    }
    filled = [
        slot._replace(computed=next((results[stored] for stored in slot.values if stored in results), ()))
        for slot in slots
    ]
    # Stages have different numbers of invocations, so the one that saves the most stands for all.
    saving = max(plan.hoisted_saving for plan in plans)
    return finish_preamble(pipeline, translated.builder, filled, saving, translated.loop, rows)


def _can_stand_in(whole: Translated, part: Translated) -> bool:
    """Whether the other pipelines' work needs no more variables, and is harmless whatever this one's hold."""
    return not whole.builder.trusts_inputs and len(whole.builder.globals.inputs) == len(part.builder.globals.inputs)


def _demands(hoisted: Hoisted) -> list[object]:
    """What the application must have. A uniform buffer is bound whole, but a range of push constants may end early."""
    return [
        sum(entry.ranges[-1]) if entry.descriptor == "push-constants" else entry._replace(ranges=())
        for entry in hoisted.inputs
    ]
