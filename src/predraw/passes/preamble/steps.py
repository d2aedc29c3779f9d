"""Takes a pipeline through the steps of the pass.

A stage's bytes change only when it is committed. One that does not pay has its regroupings undone, so a later pass
finds it normalized and respelled, with the same arithmetic.
"""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from predraw.analysis.positions import may_place_vertices, output_roles, pipeline_order
from predraw.passes.cleanup.isolation import isolate_position
from predraw.passes.cleanup.normalize import normalize
from predraw.passes.cleanup.short_loops import simplify_loops
from predraw.passes.context import Context, PipelineContext
from predraw.passes.hoisted import RowLayout
from predraw.passes.preamble.addresses import Addresses
from predraw.passes.preamble.analysis import Analysis, expose_and_analyse
from predraw.passes.preamble.choice import Choice, choose_consistently
from predraw.passes.preamble.codegen.pipelines import finish_preambles, translate_plans
from predraw.passes.preamble.entry_points import EntryGroup, entry_groups, grouping_obstacle
from predraw.passes.preamble.explaining import explain_break_even, explain_obstacles, explain_slots
from predraw.passes.preamble.inputs import has_inputs, readable_globals
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.payoff import StagePlan, objection
from predraw.passes.preamble.position import PositionPlanner
from predraw.passes.preamble.promote import find_promotions, may_promote
from predraw.passes.preamble.rates import Index, choose_row_index, index_states
from predraw.passes.preamble.storage.blocks import blocks_at, has_block_to_extend, linked_blocks, usable_push_range
from predraw.passes.preamble.storage.layout import (
    ROW_RANGE_BYTES,
    Slot,
    gather_slots,
    lay_out_rows,
    place_slots,
    room_in,
)
from predraw.passes.preamble.storage.naming import name_slots
from predraw.passes.preamble.storage.writing import write_shader
from predraw.passes.settings import Grants, Settings
from predraw.semantics import FloatLevel
from predraw.spirv import Function

_LEAST_BLOCK_LIMIT, _USUAL_BLOCK_LIMIT = 1 << 14, 1 << 16
"""The bytes of a uniform block that every Vulkan device allows, and that an application which has more relies on."""


class Planned(NamedTuple):
    plans: list[StagePlan]
    groups: list[EntryGroup]
    row_index: Index | None = None


def run_steps(pipeline: PipelineContext) -> None:
    """Fill the granted storage, and commit the stages that gain from it."""
    settings, grants = pipeline.settings, pipeline.storage.grants
    planned = plan_stages(pipeline)
    plans = _keep_paying(planned.plans, needs_binding=grants.adds_binding)
    push = grants.push and usable_push_range([plan.stage for plan in plans], grants.push)
    uniforms = _room_in_uniforms(settings, grants) if grants.uniforms else range(0)
    while plans:
        # Translating comes before placing, because it shows which values are equal and can share a slot.
        translated = translate_plans(plans)
        slots = gather_slots(translated.builder.module, plans, translated.results)
        slots = place_slots(slots, push, uniforms, settings.preamble)
        if all(slot.role for slot in slots):
            rows = lay_out_rows(slots, planned.row_index.name, uniforms.start) if planned.row_index else None
            for plan in plans:
                explain_slots(plan, slots)
            if pipeline.is_trial:
                return
            slots = name_slots(slots)
            pipeline.preambles = finish_preambles(pipeline, plans, planned.groups, translated, slots, rows)
            _rewrite(pipeline, plans, slots, rows)
            return
        needs_binding = grants.extends_at is None and any(slot.role == "uniforms" for slot in slots)
        plans = _keep_paying(_plan_again(plans, slots), needs_binding=needs_binding)


def _is_candidate(stage: Context) -> bool:
    module, settings, grants = stage.module, stage.settings, stage.storage.grants
    may_hoist = "preamble" in settings.enabled and (settings.explain or has_inputs(module, settings))
    if not may_hoist and not may_promote(settings):
        return False
    if grants.uniforms and grants.extends_at is not None and not has_block_to_extend(module, grants.uniforms):
        place = f"{grants.uniforms.set}:{grants.uniforms.binding}"
        stage.explain("preamble", None, f"left alone: it has no uniform block of a fixed size at {place}")
        return False
    return True


def plan_stages(pipeline: PipelineContext) -> Planned:
    """What each stage would store if there were room for all."""
    stages = list(filter(_is_candidate, pipeline.stages))
    if not stages:
        return Planned([], [])
    if obstacle := grouping_obstacle(pipeline.stages):
        stages[0].explain("preamble", None, f"left alone: {obstacle}")
        return Planned([], [])
    settings, is_linked = pipeline.settings, len(pipeline.stages) > 1
    follows_addresses = bool(settings.preamble_inputs and settings.preamble_inputs.addresses)
    for stage in pipeline.stages:
        if stage in stages or follows_addresses or (is_linked and may_place_vertices(stage.module)):
            normalize(stage)
    modules = [stage.module for stage in pipeline.stages]
    roles = dict(zip(pipeline.stages, output_roles(modules, settings.is_on("invariant_position")), strict=True))
    if settings.float_level == FloatLevel.FAST:
        roles = {stage: own._replace(positions={}) for stage, own in roles.items()}
    else:
        # Where stages declare an input differently the first prevails, and a position must not depend on the others.
        stages.sort(key=lambda stage: pipeline_order(stage.module))
    for stage in stages:
        isolate_position(stage, roles[stage])
        simplify_loops(stage, roles[stage])
    groups, addresses = entry_groups(pipeline.stages), Addresses(modules) if follows_addresses else None
    row_index = choose_row_index([(stage, roles[stage]) for stage in stages], settings.rates)
    planner, plans = PositionPlanner(_room_for_positions(pipeline, stages)), []
    for stage, readable in zip(stages, readable_globals(pipeline, stages, groups), strict=True):
        inputs = readable | index_states(stage.module, settings.rates, row_index)
        mobility = Mobility(stage, roles[stage], addresses)
        settle = partial(planner.settle, stage, mobility, roles[stage])
        analyses = [
            expose_and_analyse(stage, function, inputs, mobility, settle)
            for function in _served(pipeline, stage, groups)
        ]
        plans.append(StagePlan(stage, tuple(map(_decide, analyses))))
        for analysis in analyses:
            explain_obstacles(analysis)
    return Planned(plans, groups, row_index)


def _served(pipeline: PipelineContext, stage: Context, groups: list[EntryGroup]) -> list[Function]:
    """The functions that may read slots. Of several pipelines, one that does not use an extended block may lack it."""
    grants, functions = pipeline.storage.grants, stage.own_functions
    if len(groups) == 1 or grants.extends_at is None or grants.uniforms is None:
        return functions
    blocks = [block for other in pipeline.stages for block in blocks_at(other.module, grants.uniforms)]
    lacking = [group for group in groups if not any(map(group.uses, blocks))]
    return [function for function in functions if not any(function in group.functions for group in lacking)]


def _room_in_uniforms(settings: Settings, grants: Grants) -> range:
    start = grants.extends_at or 0
    limit = _LEAST_BLOCK_LIMIT if start < _LEAST_BLOCK_LIMIT else _USUAL_BLOCK_LIMIT
    return range(start, min(start + settings.target.preamble.budget, limit))


def _room_for_positions(pipeline: PipelineContext, stages: list[Context]) -> int:
    settings, grants = pipeline.settings.untuned or pipeline.settings, pipeline.storage.grants
    if settings.prefer == "size":
        # Whether a module is left alone for its size depends on all of it.
        return 0
    uniforms = _room_in_uniforms(settings, grants) if grants.uniforms else range(0)
    if uniforms or not grants.push or not settings.preamble.fills_push_constants:
        # Whether there will be rows depends on the rest of the shader, so their range counts if there may be.
        return room_in(uniforms.start + ROW_RANGE_BYTES * bool(settings.rates.rows), uniforms.stop)
    push = usable_push_range(stages, grants.push)
    return room_in(push.offset, push.offset + push.size) if push else 0


def _plan_again(plans: list[StagePlan], slots: list[Slot]) -> list[StagePlan]:
    """Choose among what found room. A value without room keeps its operands in the shader, so others save less."""
    placed: set[object] = set()
    for slot in slots:
        if slot.role:
            placed.update((value for _, value in slot.values), (promotion.key for _, promotion in slot.promotions))
        else:
            for choice, value in slot.values:
                choice.analysis.stage.explain("preamble", value, f"stays: no room for its {slot.size} bytes")
    return [StagePlan(stage, tuple(_decide(choice.analysis, placed) for choice in choices)) for stage, choices in plans]


def _decide(analysis: Analysis, allowed: Collection[object] | None = None) -> Choice:
    choice = choose_consistently(analysis, allowed)
    promotions = (promotion for promotion in find_promotions(analysis) if allowed is None or promotion.key in allowed)
    return choice._replace(promotions=tuple(promotions))


def _keep_paying(plans: list[StagePlan], *, needs_binding: bool) -> list[StagePlan]:
    paying = []
    for plan in plans:
        if not plan.is_empty:
            if (reason := objection(plan, needs_binding=needs_binding)) is None:
                paying.append(plan)
                continue
            plan.stage.explain("preamble", None, f"left alone: {reason}")
        for choice in plan.choices:
            if choice.analysis.regroupings:
                choice.analysis.regroupings.undo_all()
        plan.stage.checkpoint("undo")
    return paying


def _rewrite(pipeline: PipelineContext, plans: list[StagePlan], slots: list[Slot], rows: RowLayout | None) -> None:
    for hoisted in pipeline.preambles:
        explain_break_even(plans[0].stage, hoisted)
    for plan in plans:
        if any(choice.analysis.position.required for choice in plan.choices):
            plan.stage.position_passes += ("preamble",)
    linked = linked_blocks(pipeline.stages) if pipeline.settings.is_on("portable") else set()
    for stage in pipeline.stages if linked else [plan.stage for plan in plans]:
        if passes := write_shader(stage, slots, rows, linked):
            pipeline.commit(stage, *passes)
