"""Finds all of a pipeline's waste, by planning on a clone that has every grant and no protection."""

from collections.abc import Iterator
from typing import NamedTuple

from predraw.advice.arithmetic import find_divisions, find_matrix_orders
from predraw.advice.arrays import ArrayCost, find_array_costs
from predraw.advice.branches import find_picking_uniforms
from predraw.advice.uniform_work import find_uniform_work
from predraw.advice.waste import Scope, Waste
from predraw.analysis.liveness import Liveness, effects
from predraw.analysis.precision import FLOAT_CONTROLS
from predraw.analysis.specialization import specialize
from predraw.analysis.uniformity import Uniformity
from predraw.passes import specialize as known_values
from predraw.passes.cleanup.normalize import normalize
from predraw.passes.context import Context, PipelineContext
from predraw.passes.forms import FORMS
from predraw.passes.preamble.choice import Choice
from predraw.passes.preamble.explaining import priced_work
from predraw.passes.preamble.graph import in_program_order
from predraw.passes.preamble.prices import Prices
from predraw.passes.preamble.steps import plan_stages
from predraw.passes.settings import ALL_INPUTS, Rates, Settings
from predraw.passes.tables.scan import expand_copies, find_candidates
from predraw.spirv import Decoration, ExecutionModel, Function, Instruction, Module, Op
from predraw.spirv.calls import bottom_up

_PROTECTIONS = (Decoration.Invariant, Decoration.NoContraction)


class Surveyed(NamedTuple):
    """One entry point."""

    cost: float
    wastes: list[Waste]
    promotable: float = 0.0
    """What `promote` would save. No edit of the source does the same, so that is no waste."""


def survey(pipeline: PipelineContext) -> list[list[Surveyed]]:
    """For each stage, its entry points. The pipeline is left normalized."""
    _use_promises(pipeline)
    arrays = []
    for stage in pipeline.stages:
        if candidates := find_candidates(stage.module):
            expand_copies(stage.module, candidates)
        normalize(stage)
        arrays.append(find_array_costs(stage, candidates))
    lifted = pipeline.clone()
    lifted.use_settings(_with_everything(pipeline.settings))
    for stage in lifted.stages:
        _drop_protections(stage.module)
    plans = plan_stages(lifted).plans
    choices = {choice.analysis.uniformity.function: choice for plan in plans for choice in plan.choices}
    return [
        list(_survey_stage(stage, twin, choices, costs))
        for stage, twin, costs in zip(pipeline.stages, lifted.stages, arrays, strict=True)
    ]


def _use_promises(pipeline: PipelineContext) -> None:
    """What the user's known values remove is no waste. Behind a guard too, where the general code seldom runs."""
    settings = pipeline.settings
    if "specialize" in settings.enabled:
        pipeline.values = tuple(value for value in pipeline.values if value.tested_by == "nobody")
        pipeline.use_settings(settings._replace(switches=tuple(name for name in settings.switches if name != "guard")))
        known_values.run(pipeline)
        pipeline.use_settings(settings)


def with_grants(settings: Settings) -> Settings:
    """With every input and rate allowed, and floats as they were."""
    rates = Rates(settings.rates.views or 2, ("draw", "instance"))
    return settings._replace(preamble=FORMS["spirv"], preamble_inputs=ALL_INPUTS, rates=rates)


def _with_everything(settings: Settings) -> Settings:
    """Integer divisions stay as they are, for `arithmetic` to price alike whether or not a target rewrites them."""
    target = settings.target._replace(preamble=settings.target.preamble._replace(division=0.0))
    return with_grants(settings)._replace(
        target=target, enabled=("preamble", "promote"), forced=(), switches=("fast_math", "fully_bound"), explain=False
    )


def _drop_protections(module: Module) -> None:
    """What keeps a pass away from arithmetic does not keep its author away."""
    module.modes = [mode for mode in module.modes if mode.kind not in FLOAT_CONTROLS.values()]
    module.capabilities = [capability for capability in module.capabilities if capability not in FLOAT_CONTROLS]
    for value in (*module.globals, *(value for function in module.functions for value in function.instructions())):
        if value.decorations:
            value.decorations = tuple(entry for entry in value.decorations if entry.kind not in _PROTECTIONS)


def _survey_stage(
    stage: Context, twin: Context, choices: dict[Function, Choice], arrays: list[ArrayCost]
) -> Iterator[Surveyed]:
    originals = dict(zip(twin.module.functions, stage.module.functions, strict=True))
    for entry in filter(stage.is_picked, twin.module.entry_points):
        cost = promotable = 0.0
        wastes: list[Waste] = []
        command = "dispatch" if entry.model == ExecutionModel.GLCompute else "draw"
        for function in bottom_up(twin.module, [entry.function]):
            own = [array for array in arrays if array.function is originals[function]]
            found = _survey_function(twin, function, choices.get(function), stage.settings, command)
            cost += found.cost + sum(array.cost for array in own)
            promotable += found.promotable
            wastes += (*found.wastes, *(array.waste for array in own if array.waste))
        yield Surveyed(cost, [waste for waste in wastes if waste.origin and waste.saving > 0], promotable)


def _survey_function(
    twin: Context, function: Function, choice: Choice | None, settings: Settings, command: str
) -> Surveyed:
    if choice is None:
        uniformity = Uniformity(twin.module, function, {}, lambda _: None)
        prices = Prices(settings, uniformity, specialize(twin.module, function, uniformity.structure))
        live, replaced = Liveness(uniformity.structure).need(effects(function)).values, []
    else:
        uniformity, prices, regroupings = (
            choice.analysis.uniformity,
            choice.analysis.prices,
            choice.analysis.regroupings,
        )
        live, replaced = (
            set(choice.staying or ()),
            [rewrite.old for rewrite in regroupings.applied] if regroupings else [],
        )
    live = {value for value in live if value.args and value.block.op == Op.Label}
    varying = in_program_order(uniformity, {value for value in (*live, *replaced) if value not in uniformity.states})
    scope = Scope(twin.module, function, settings, uniformity, prices, varying, command)
    orders = list(find_matrix_orders(scope))
    divisions, repriced = find_divisions(scope)
    cost = _cost_of(scope, live - repriced.keys(), replaced, orders) + sum(repriced.values())
    wastes = [*divisions, *orders]
    if choice is not None:
        graph = priced_work(choice)
        cost += sum(graph.costs)
        wastes += (*find_uniform_work(scope, choice, graph), *find_picking_uniforms(scope))
    return Surveyed(cost, wastes, sum(promotion.benefit for promotion in choice.promotions) if choice else 0.0)


def _cost_of(scope: Scope, live: set[Instruction], replaced: list[Instruction], orders: list[Waste]) -> float:
    """Of the varying work as it was. What regrouping saves is counted with the uniform work, except in a split."""
    splits = {value.origin for value in replaced if any(arg.op == Op.MatrixTimesMatrix for arg in value.args)}
    cost = sum(scope.prices.in_shader(value) for value in in_program_order(scope.uniformity, live))
    return cost + sum(waste.saving for waste in orders if waste.origin in splits)
