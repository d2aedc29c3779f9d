"""What `--explain` says about the `preamble` and `promote` passes."""

from collections.abc import Sequence

from predraw.analysis.memory import root_of
from predraw.analysis.uniformity import UNIFORM
from predraw.passes.context import Context
from predraw.passes.hoisted import Hoisted
from predraw.passes.preamble.analysis import Analysis
from predraw.passes.preamble.blockers import blocker_of
from predraw.passes.preamble.payoff import StagePlan
from predraw.passes.preamble.storage.layout import Slot
from predraw.spirv import Instruction, bits_to_float, op_name

_PLACES = {"push": "the push constants", "uniforms": "the uniforms", "rows": "each row"}


def explain_obstacles(analysis: Analysis) -> None:
    """Name the instructions that stay although their operands are uniform."""
    stage, states = analysis.stage, analysis.uniformity.states
    if not stage.settings.explain or "preamble" not in stage.settings.enabled:
        return
    blocked: set[tuple[Instruction, object]] = set()
    for value in analysis.uniformity.function.instructions():
        if blocker := blocker_of(analysis, value):
            # Once for each variable or address, and not for each of its members.
            if (root := root_of(value.args[0]), blocker) not in blocked:
                blocked.add((root, blocker))
                stage.explain("preamble", value, f"OpLoad stays: {blocker}", name=root.name or root.data_type.name)
            continue
        if value in states or not value.args or not all(arg in states for arg in value.args):
            continue
        if any(states[arg] & UNIFORM for arg in value.args):
            is_guarded = value.block in analysis.uniformity.guards and analysis.mobility(value) is not None
            guard = "it is unsafe to run early, and the preamble cannot repeat the test that guards it"
            if obstacle := analysis.mobility.obstacles.get(value) or (guard if is_guarded else ""):
                stage.explain("preamble", value, f"{op_name(value.op)} stays: {obstacle}")


def explain_slots(plan: StagePlan, slots: Sequence[Slot]) -> None:
    stage = plan.stage
    if not stage.settings.explain:
        return
    for choice in plan.choices:
        for regrouping in choice.analysis.regroupings.applied if choice.analysis.regroupings else ():
            stage.explain("preamble", regrouping.old, regrouping.description)
    for slot in slots:
        place = f"offset {slot.offset} of {_PLACES[slot.role]}"
        for choice, value in slot.values:
            if choice in plan.choices:
                unit = "trips" if choice.analysis.series.of(value) else "views"
                trips = f", for each of {len(slot.computed)} {unit}," if len(slot.computed) > 1 else ""
                message = f"{op_name(value.op)}{trips} moves to {place}, saving about {choice.stored[value]:.1f}"
                stage.explain("preamble", value, message)
        for choice, promotion in slot.promotions:
            if choice in plan.choices:
                number = f"{bits_to_float(promotion.bits, 32):g}" if promotion.type.is_float else hex(promotion.bits)
                uses = f"{len(promotion.uses)} use{'s' * (len(promotion.uses) > 1)}"
                message = f"{number}, with {uses}, moves to {place}, saving about {promotion.benefit:.1f}"
                stage.explain("promote", promotion.uses[0].user, message)


def explain_break_even(stage: Context, hoisted: Hoisted) -> None:
    outcome = f"breaks even at {hoisted.break_even} invocations" if hoisted.break_even else "never breaks even"
    balance = f"costs {hoisted.cost:.1f} for each draw, saves {hoisted.saving:.1f} in each invocation"
    stage.explain("preamble", None, f"{balance}, and {outcome}")
