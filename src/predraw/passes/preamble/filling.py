"""Decides what the stages of a pipeline store, and whether that is worth a binding and work for each draw."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from predraw.passes.cleanup.dead_code import remove_dead_code
from predraw.passes.cleanup.finish import finish
from predraw.passes.cleanup.normalize import normalize
from predraw.passes.context import Context
from predraw.passes.preamble.explaining import explain_obstacles, explain_slots
from predraw.passes.preamble.hoisting import Hoisting
from predraw.passes.preamble.inputs import has_inputs, readable_globals
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.prices import PriceList
from predraw.passes.preamble.program import Program
from predraw.passes.preamble.promote import Promotion, find_promotions, may_promote
from predraw.passes.preamble.storage.blocks import usable_push_range
from predraw.passes.preamble.storage.layout import Slot, place_slots
from predraw.passes.preamble.storage.slots import slot_extent
from predraw.passes.preamble.storage.writing import write_preamble, write_shader
from predraw.passes.preamble.translation import compute
from predraw.passes.settings import PushRange
from predraw.spirv import ExecutionModel, Module

RUN_OVERHEAD = 2000.0
"""A guess at what it costs to start a preamble and hand its results over, in one invocation's instructions."""
LANES_IDLED = 32
"""The preamble's one invocation keeps a whole subgroup's hardware busy."""


class Hoisted(NamedTuple):
    """A preamble."""

    module: Module
    spirv: bytes
    cost: float
    saving: float

    @property
    def break_even(self) -> int | None:
        """The number of invocations from which a run pays. None if it never does, as when the pass was forced."""
        return math.ceil((RUN_OVERHEAD + LANES_IDLED * self.cost) / self.saving) if self.saving > 0 else None


class _Stage:
    def __init__(self, context: Context, hoistings: list[Hoisting]) -> None:
        self.context = context
        self.hoistings = hoistings
        self.promotions: dict[Hoisting, list[Promotion]] = {}

    def find_promotions(self) -> None:
        if may_promote(self.context):
            for each in self.hoistings:
                self.promotions[each] = find_promotions(self.context, each.uniformity, each.mobility, each.prices)

    def saving(self) -> float:
        promoted = sum(promotion.benefit for found in self.promotions.values() for promotion in found)
        return promoted + sum(each.saving for each in self.hoistings)

    def pays(self, *, needs_binding: bool) -> bool:
        settings = self.context.settings
        hoists, promotes = any(each.stored for each in self.hoistings), any(self.promotions.values())
        if (hoists and "preamble" in settings.forced) or (promotes and "promote" in settings.forced):
            return True
        if not hoists and not promotes:
            return False
        costs = settings.target.preamble
        saving = self.saving() - (self._binding_price() if needs_binding else 0.0)
        total = sum(each.total_cost() for each in self.hoistings) if saving > 0 else 0.0
        if saving > costs.min_saving * total:
            return True
        share = f"{saving / total:.1%} of the shader's cost" if total else "nothing once the binding is paid for"
        self.context.explain("preamble", None, f"left alone: storing values would save {share}")
        return False

    def _binding_price(self) -> float:
        settings, costs = self.context.settings, self.context.settings.target.preamble
        is_compute = self.context.module.entry_points[0].model == ExecutionModel.GLCompute
        waits = settings.prefer == "latency"
        return costs.binding + costs.compute_binding * is_compute + costs.latency_binding * waits


def fill_uniforms(contexts: Sequence[Context]) -> tuple[list[tuple[str, ...]], Hoisted | None]:
    """The passes that changed each stage, and the preamble."""
    settings, grants = contexts[0].settings, contexts[0].storage.grants
    is_granted = grants.uniforms is not None or grants.push is not None
    nothing: list[tuple[str, ...]] = [() for _ in contexts]
    stages = _analyse(contexts) if is_granted or settings.explain else []
    stages = _keep_paying(stages, needs_binding=grants.push is None)
    if not is_granted:
        for stage in stages:
            advice = f"--bind or --push would let it save {stage.saving():.1f} in each invocation"
            stage.context.explain("preamble", None, advice)
            for hoisting in stage.hoistings:
                hoisting.abandon()
    if not is_granted or not stages:
        return nothing, None
    push = grants.push and usable_push_range([stage.context for stage in stages], grants.push)
    while stages:
        program, slots = _allocate(stages, push)
        if all(slot.role for slot in slots):
            break
        _forget_misfits(stages, slots)
        stages = _keep_paying(stages, needs_binding=any(slot.role == "uniforms" for slot in slots))
    else:
        return nothing, None
    for stage in stages:
        explain_slots(stage.context, stage.hoistings, slots)
    hoisted = _finish_preamble(program, stages, slots) if any(slot.computed for slot in slots) else None
    changed = {id(stage.context): write_shader(stage.context, slots) for stage in stages}
    return [changed.get(id(context), ()) for context in contexts], hoisted


def _is_candidate(context: Context) -> bool:
    module, settings = context.module, context.settings
    if not may_promote(context) and not ("preamble" in settings.enabled and has_inputs(module, settings)):
        return False
    models = [entry.model for entry in module.entry_points]
    if len(models) > 1 and (len(set(models)) < len(models) or ExecutionModel.GLCompute in models):
        context.explain("preamble", None, "left alone: the module's entry points cannot all be in one pipeline")
        return False
    return True


def _analyse(pipeline: Sequence[Context]) -> list[_Stage]:
    contexts = [context for context in pipeline if _is_candidate(context)]
    for context in contexts:
        normalize(context)
    stages = []
    for context, inputs in zip(contexts, readable_globals(contexts, pipeline), strict=True):
        mobility = Mobility(context)
        stage = _Stage(
            context, [Hoisting(context, function, inputs, mobility) for function in context.module.functions]
        )
        for hoisting in stage.hoistings:
            hoisting.choose()
            explain_obstacles(context, hoisting)
        stage.find_promotions()
        stages.append(stage)
    return stages


def _keep_paying(stages: list[_Stage], *, needs_binding: bool) -> list[_Stage]:
    kept = [stage for stage in stages if stage.pays(needs_binding=needs_binding)]
    for stage in stages:
        for hoisting in () if stage in kept else stage.hoistings:
            hoisting.abandon()
    return kept


def _allocate(stages: list[_Stage], push: PushRange | None) -> tuple[Program, list[Slot]]:
    settings, grants = stages[0].context.settings, stages[0].context.storage.grants
    program = Program([stage.context.module for stage in stages], is_exact=settings.exact)
    slots: dict[object, Slot] = {}
    for stage in stages:
        for hoisting in stage.hoistings:
            results = compute(
                program, hoisting.uniformity, {value: hoisting.series.of(value) for value in hoisting.stored}
            )
            for (value, benefit), result in zip(hoisting.stored.items(), results, strict=True):
                slot = slots.setdefault(result, Slot(*slot_extent(program.module, result[0].type, len(result)), result))
                slot.benefit += benefit
                slot.values.append((hoisting, value))
        for hoisting, promotions in stage.promotions.items():
            for promotion in promotions:
                slot = slots.setdefault((promotion.type.op, promotion.type.literals, promotion.bits), Slot(4, 4))
                slot.benefit += promotion.benefit + promotion.rank * 1e-3
                slot.promotions.append((hoisting, promotion))
    budget = settings.target.preamble.budget if grants.uniforms else 0
    place_slots(list(slots.values()), push, budget, preamble_fills_push=settings.preamble == "c")
    return program, list(slots.values())


def _forget_misfits(stages: list[_Stage], slots: list[Slot]) -> None:
    """Choose again among what found room, since the work that a misfit shares with others now stays."""
    placed = {value for slot in slots if slot.role for _, value in slot.values}
    constants = {(each.type, each.bits) for slot in slots if slot.role for _, each in slot.promotions}
    for slot in slots:
        for hoisting, value in () if slot.role else slot.values:
            hoisting.context.explain("preamble", value, f"stays: no room for its {slot.size} bytes")
    for stage in stages:
        for hoisting in stage.hoistings:
            hoisting.choose(placed)
        stage.find_promotions()
        for found in stage.promotions.values():
            found[:] = [promotion for promotion in found if (promotion.type, promotion.bits) in constants]


def _finish_preamble(program: Program, stages: list[_Stage], slots: list[Slot]) -> Hoisted:
    first = stages[0].context
    write_preamble(program, first.storage.grants, slots)
    remove_dead_code(program.module, program.function)
    program.remove_unread_inputs()
    prices = PriceList(first.settings.target.costs)
    cost = sum(map(prices.of, program.function.instructions()))
    # Stages have different numbers of invocations, so the one that saves the most stands for all.
    saving = max(sum(each.saving for each in stage.hoistings) for stage in stages)
    hoisted = Hoisted(program.module, finish(program.module), round(cost, 2), round(saving, 2))
    outcome = f"breaks even at {hoisted.break_even} invocations" if hoisted.break_even else "never breaks even"
    first.explain(
        "preamble", None, f"costs {cost:.1f} for each draw, saves {saving:.1f} in each invocation, and {outcome}"
    )
    return hoisted
