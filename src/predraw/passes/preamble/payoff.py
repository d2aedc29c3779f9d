"""Decides whether what a stage would store is worth a binding, and work for each draw."""

import math
from typing import NamedTuple

from predraw.analysis.uniformity import BY_ROW
from predraw.passes.cleanup.inline import growth_from_inlining
from predraw.passes.context import Context
from predraw.passes.preamble.choice import Choice
from predraw.spirv import ExecutionModel, Op

_SHARE_PER_DOUBLING = 0.03
"""The share of its cost that a shader must also save each time that inlining doubles its size."""


class StagePlan(NamedTuple):
    stage: Context
    choices: tuple[Choice, ...]
    """One for each function."""

    @property
    def is_empty(self) -> bool:
        return not any(choice.stored or choice.promotions for choice in self.choices)

    @property
    def hoisted_saving(self) -> float:
        return sum(choice.saving for choice in self.choices)

    @property
    def saving(self) -> float:
        """Of hoisted values and promoted constants together."""
        return self.hoisted_saving + sum(
            promotion.benefit for choice in self.choices for promotion in choice.promotions
        )


def objection(plan: StagePlan, *, needs_binding: bool) -> str | None:
    """Why the stage is better left alone. None if the plan pays, is forced, or moves part of a position."""
    settings = plan.stage.settings
    for choice in plan.choices:
        if choice.analysis.position.required:
            return None
        if (choice.stored and "preamble" in settings.forced) or (choice.promotions and "promote" in settings.forced):
            return None
    costs, saving = settings.target.preamble, plan.saving
    if needs_binding:
        picked = filter(plan.stage.is_picked, plan.stage.module.entry_points)
        is_compute = any(entry.model == ExecutionModel.GLCompute for entry in picked)
        waits = settings.prefer == "latency"
        saving -= costs.binding + costs.compute_binding * is_compute + costs.latency_binding * waits
    if any(choice.analysis.uniformity.rate(value) & BY_ROW for choice in plan.choices for value in choice.stored):
        # The rows are another buffer, and finding one takes a subtraction and a multiplication.
        saving -= costs.binding + settings.target.costs.integer + settings.target.costs.multiply
    total = sum(map(_cost_before, plan.choices)) if saving > 0 else 0.0
    # A position is judged by its own expression, whatever inlining does to the rest.
    is_whole = all(choice.analysis.effects is None for choice in plan.choices)
    growth = growth_from_inlining(plan.stage) if saving > 0 and is_whole else 1.0
    if saving > (costs.min_saving + _SHARE_PER_DOUBLING * math.log2(growth)) * total:
        return None
    share = f"{saving / total:.1%} of the shader's cost" if total else "nothing once the binding is paid for"
    size = f", and the inlining that this needs makes the module {growth:.1f} times as large" * (growth >= 1.05)
    return f"storing values would save {share}{size}"


def _cost_before(choice: Choice) -> float:
    """What one invocation pays for a function if nothing is stored."""
    analysis = choice.analysis
    values = analysis.uniformity.function.instructions() if choice.staying is None else choice.staying
    costs = (analysis.prices.in_shader(value) for value in values if value.args and value.block.op == Op.Label)
    return math.fsum(costs) + choice.uniform_cost
