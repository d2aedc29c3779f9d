"""Takes a pipeline through the steps of the pass.

A stage's bytes change only when it is committed. One that does not pay has its regroupings undone, so a later pass
finds it normalized and respelled, with the same arithmetic.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from predraw.analysis.positions import may_place_vertices, output_roles, pipeline_order
from predraw.passes.cleanup.normalize import normalize
from predraw.passes.context import Context, PipelineContext
from predraw.passes.preamble.analysis import Analysis, expose_and_analyse
from predraw.passes.preamble.choice import Choice, choose_consistently
from predraw.passes.preamble.codegen.builder import PreambleBuilder
from predraw.passes.preamble.codegen.finishing import finish_preamble
from predraw.passes.preamble.codegen.translation import translate
from predraw.passes.preamble.explaining import explain_break_even, explain_obstacles, explain_slots
from predraw.passes.preamble.inputs import has_inputs, readable_globals
from predraw.passes.preamble.isolation import isolate_position
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.payoff import StagePlan, objection
from predraw.passes.preamble.position import PositionPlanner
from predraw.passes.preamble.promote import find_promotions, may_promote
from predraw.passes.preamble.storage.blocks import usable_push_range
from predraw.passes.preamble.storage.layout import Slot, gather_slots, place_slots, room_in
from predraw.passes.preamble.storage.writing import write_shader
from predraw.semantics import FloatLevel
from predraw.spirv import ExecutionModel


def run_steps(pipeline: PipelineContext) -> None:
    """Fill the granted storage, and commit the stages that gain from it."""
    settings, grants = pipeline.settings, pipeline.storage.grants
    plans = _keep_paying(_plan_stages(pipeline), needs_binding=grants.push is None)
    if not grants.uniforms and not grants.push:
        # Only `--explain` comes this far without storage, and it runs on a clone.
        for plan in plans:
            advice = f"--bind or --push would let it save {plan.saving:.1f} in each invocation"
            plan.stage.explain("preamble", None, advice)
        return
    push = grants.push and usable_push_range([plan.stage for plan in plans], grants.push)
    budget = settings.target.preamble.budget if grants.uniforms else 0
    while plans:
        # Translating comes before placing, because it shows which values are equal and can share a slot.
        builder = PreambleBuilder([plan.stage.module for plan in plans], is_exact=settings.is_on("exact"))
        choices = [choice for plan in plans for choice in plan.choices]
        results = {choice: translate(builder, choice.analysis, choice.stored) for choice in choices}
        slots = place_slots(gather_slots(builder.module, plans, results), push, budget, settings.preamble)
        if all(slot.role for slot in slots):
            _rewrite(pipeline, plans, builder, slots)
            return
        plans = _keep_paying(_plan_again(plans, slots), needs_binding=any(slot.role == "uniforms" for slot in slots))


def _is_candidate(stage: Context) -> bool:
    module, settings = stage.module, stage.settings
    if not may_promote(settings) and not ("preamble" in settings.enabled and has_inputs(module, settings)):
        return False
    models = [entry.model for entry in module.entry_points]
    if len(models) > 1 and (len(set(models)) < len(models) or ExecutionModel.GLCompute in models):
        stage.explain("preamble", None, "left alone: the module's entry points cannot all be in one pipeline")
        return False
    return True


def _plan_stages(pipeline: PipelineContext) -> list[StagePlan]:
    """What each stage would store if there were room for all."""
    stages = list(filter(_is_candidate, pipeline.stages))
    if not stages:
        return []
    settings, is_linked = pipeline.settings, len(pipeline.stages) > 1
    for stage in pipeline.stages:
        if stage in stages or (is_linked and may_place_vertices(stage.module)):
            normalize(stage)
    roles = output_roles([stage.module for stage in pipeline.stages], settings.is_on("invariant_position"))
    if settings.float_level == FloatLevel.FAST:
        roles = [own._replace(positions={}) for own in roles]
    else:
        # Where stages declare an input differently the first prevails, and a position must not depend on the others.
        stages.sort(key=lambda stage: pipeline_order(stage.module))
    planner, plans = PositionPlanner(_room_for_positions(pipeline, stages)), []
    for stage, inputs in zip(stages, readable_globals(pipeline, stages), strict=True):
        own = roles[pipeline.stages.index(stage)]
        isolate_position(stage, own)
        mobility = Mobility(stage, own.invariant)
        settle = partial(planner.settle, stage, mobility, own)
        analyses = [
            expose_and_analyse(stage, function, inputs, mobility, settle) for function in stage.module.functions
        ]
        plans.append(StagePlan(stage, tuple(map(_decide, analyses))))
        for analysis in analyses:
            explain_obstacles(analysis)
    return plans


def _room_for_positions(pipeline: PipelineContext, stages: list[Context]) -> int:
    settings, grants = pipeline.settings.untuned or pipeline.settings, pipeline.storage.grants
    if settings.prefer == "size":
        # Whether a module is left alone for its size depends on all of it.
        return 0
    # Without any grant, this is only for what `--explain` says that one would save.
    budget = settings.target.preamble.budget if grants.uniforms or not grants.push else 0
    if budget or not grants.push or not settings.preamble.fills_push_constants:
        return budget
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
    return replace(choice, promotions=tuple(promotions))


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


def _rewrite(pipeline: PipelineContext, plans: list[StagePlan], builder: PreambleBuilder, slots: list[Slot]) -> None:
    for plan in plans:
        explain_slots(plan, slots)
    if any(slot.computed for slot in slots):
        # Stages have different numbers of invocations, so the one that saves the most stands for all.
        saving = max(plan.hoisted_saving for plan in plans)
        pipeline.preamble = finish_preamble(pipeline, builder, slots, saving)
        explain_break_even(plans[0].stage, pipeline.preamble)
    for plan in plans:
        if passes := write_shader(plan.stage, slots):
            plan.stage.moves_position = any(choice.analysis.position.required for choice in plan.choices)
            pipeline.commit(plan.stage, *passes)
