"""What `--explain` says about the `preamble` and `promote` passes."""

from collections.abc import Sequence

from predraw.analysis.liveness import used_components
from predraw.analysis.memory import path_of, root_of
from predraw.analysis.uniformity import UNIFORM
from predraw.passes.context import Context
from predraw.passes.hoisted import Hoisted
from predraw.passes.preamble.analysis import Analysis
from predraw.passes.preamble.choice import Choice
from predraw.passes.preamble.graph import Graph, at_defaults, build_graph
from predraw.passes.preamble.inputs import may_be_written, may_change
from predraw.passes.preamble.payoff import StagePlan
from predraw.passes.preamble.storage.layout import Slot
from predraw.semantics import LANEWISE
from predraw.spirv import Instruction, Op, bits_to_float
from predraw.spirv.interface import place_of

_PLACES = {"push": "the push constants", "uniforms": "the uniforms", "rows": "each row"}
TRACE_COST = 1e-4
"""Of work that is free on the target, so that one can still tell how much of it has moved."""
_BY_COMPONENT = LANEWISE | {Op.MatrixTimesVector, Op.VectorTimesMatrix, Op.MatrixTimesMatrix}


def explain_obstacles(analysis: Analysis) -> None:
    """Name the instructions that stay although their operands are uniform, where no flag would change that."""
    stage, states = analysis.stage, analysis.uniformity.states
    if not stage.settings.explain or "preamble" not in stage.settings.enabled:
        return
    for value in analysis.uniformity.function.instructions():
        if value in states or not value.args:
            continue
        obstacle = _unreadable(value, analysis) if value.op == Op.Load and stage.settings.preamble_inputs else ""
        if all(arg in states for arg in value.args) and any(states[arg] & UNIFORM for arg in value.args):
            is_guarded = value.block in analysis.uniformity.guards and analysis.mobility(value) is not None
            guard = "it is unsafe to run early, and the preamble cannot repeat the test that guards it"
            obstacle = analysis.mobility.obstacles.get(value) or (guard if is_guarded else "")
        if obstacle:
            stage.explain("preamble", value, f"stays: {obstacle}")


def _unreadable(load: Instruction, analysis: Analysis) -> str:
    root, states = root_of(load.args[0]), analysis.uniformity.states
    if root.op != Op.Variable or not place_of(root) or not all(index in states for index in path_of(load.args[0])):
        return ""
    if may_change(root):
        return "the memory is volatile or coherent"
    return "the shader writes the same resource" if may_be_written(root) else ""


def priced_work(choice: Choice) -> Graph:
    """A function's uniform work at the default specialization, without the components that a driver would drop."""
    analysis = choice.analysis
    worth = analysis.regroupings.worth() if analysis.regroupings else {}

    def cost(value: Instruction) -> float:
        price = worth[value] if value in worth else analysis.prices.in_shader(value) * _share_used(value)
        return price or TRACE_COST * (not analysis.prices.defaults.is_idle(value))

    return at_defaults(build_graph(analysis.uniformity, cost)[0], analysis.prices.defaults)


def _share_used(value: Instruction) -> float:
    type = value.type
    if value.op not in _BY_COMPONENT or type.is_scalar or not value.users:
        return 1.0
    if type.op == Op.TypeVector:
        return len(used_components(value)) / type.components
    if any(user.op != Op.CompositeExtract for user in value.users):
        return 1.0
    used = {(user.literals[0], row) for user in value.users for row in user.literals[1:] or used_components(user)}
    return len(used) / type.components


def explain_slots(plan: StagePlan, slots: Sequence[Slot]) -> None:
    stage = plan.stage
    if not stage.settings.explain:
        return
    for choice in plan.choices:
        for regrouping in choice.analysis.regroupings.applied if choice.analysis.regroupings else ():
            stage.explain("preamble", regrouping.old, regrouping.description, saving=0.0)
        graph = priced_work(choice)
        left = graph.left_in_shader(node for node, value in enumerate(graph.values) if value in choice.stored)
        for node, value in enumerate(graph.values):
            stage.removed[value.origin] = stage.removed.get(value.origin, 0.0) + graph.costs[node] * (node not in left)
    for slot in slots:
        place = f"offset {slot.offset} of {_PLACES[slot.role]}"
        for choice, value in slot.values:
            if choice in plan.choices:
                unit = "trips" if choice.analysis.series.of(value) else "views"
                trips = f"for each of {len(slot.computed)} {unit}, " if len(slot.computed) > 1 else ""
                stage.explain("preamble", value, f"{trips}moves to {place}", saving=choice.stored[value])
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
