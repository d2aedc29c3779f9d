"""Settles what happens to a position before anything else, from the position's own expression and the flags alone.

A depth prepass and the colour pass must compute the same bits, and hoisting or regrouping changes bits. So the usual
steps first run as if the shader computed nothing but its position. What they store then is `required` whatever the
rest of the shader gains or loses, and what they leave is `pinned` in the shader.
"""

from collections.abc import Collection
from copy import copy

from predraw.analysis.liveness import Liveness, effects
from predraw.analysis.memory import root_of
from predraw.analysis.positions import OutputRoles, position_expression
from predraw.analysis.specialization import specialize
from predraw.analysis.uniformity import BY_VIEW, INEXACT, UNIFORM, Uniformity
from predraw.passes.context import Context
from predraw.passes.preamble.analysis import Analysis, Position
from predraw.passes.preamble.choice import Choice, choose_consistently
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.payoff import StagePlan, objection
from predraw.passes.preamble.prices import Prices, words_of
from predraw.passes.preamble.regroup import regroup
from predraw.passes.preamble.series import SeriesFinder
from predraw.passes.preamble.storage.slots import slot_extent
from predraw.semantics import PRODUCTS, SUMS, work
from predraw.spirv import Instruction, Module, Op
from predraw.spirv.interface import place_of
from predraw.spirv.layout import align
from predraw.spirv.module import EntryPoint
from predraw.support.graphs import reachable


class PositionPlanner:
    """Serves the stages of a pipeline in their order, while the room lasts."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._shares: dict[Module, int] = {}
        """What each entry point of a module may take, so that none is treated worse for coming later."""

    def settle(self, stage: Context, mobility: Mobility, roles: OutputRoles, uniformity: Uniformity) -> Position:
        """Regroups the position's expression, if that and hoisting from it pay."""
        may_hoist = "preamble" in stage.settings.enabled
        stage = copy(stage)
        stage.settings = stage.settings.untuned or stage.settings
        module, function = stage.module, uniformity.function
        expression = position_expression(module, roles.positions)
        writes = [value for value in effects(function) if value in expression]
        is_visible = not function.users and not any(value.op == Op.FunctionCall for value in writes)
        if not writes or not is_visible or not may_hoist or not _brings_its_storage(stage, expression):
            return Position({}, _rounded(expression))
        rivals = {entry.function for entry in module.entry_points if stage.is_picked(entry) and _places(entry, roles)}
        self._shares.setdefault(module, self._room // max(len(rivals), 1))
        prices = _ExpressionPrices(stage, uniformity, expression)
        regroupings = regroup(stage, uniformity, mobility, prices, only=expression)
        analysis = Analysis(stage, uniformity, mobility, SeriesFinder(uniformity), prices, regroupings, effects=writes)
        choice = choose_consistently(analysis, {value for value in uniformity.states if uniformity.is_uniform(value)})
        if not self._accepts(choice):
            regroupings.undo_all()
            return Position({}, _rounded(expression))
        for regrouping in regroupings.applied:
            stage.explain("preamble", regrouping.old, regrouping.description, saving=0.0)
        # The replaced instructions are dead, but still there for later steps to come across.
        expression |= position_expression(module, roles.positions)
        left = Liveness(uniformity.structure, given=choice.stored).need(writes).values - choice.stored.keys()
        pinned = {value for value in _rounded(expression) if value in left or value not in uniformity.states}
        return Position(choice.stored, pinned, regroupings.worth())

    def _accepts(self, choice: Choice) -> bool:
        stage, uniformity = choice.analysis.stage, choice.analysis.uniformity
        # If only integers would move, no bit can change, and the usual steps may decide.
        if not any(_may_round(uniformity, value) for value in choice.stored):
            return False
        if objection(StagePlan(stage, (choice,)), needs_binding=stage.storage.grants.adds_binding):
            return False
        views = stage.settings.rates.views
        counts = {value: views if uniformity.rate(value) & BY_VIEW else 1 for value in choice.stored}
        size = sum(align(*slot_extent(stage.module, value.type, count)) for value, count in counts.items())
        if size > self._shares[stage.module]:
            stage.explain("preamble", None, f"the position stays as it is: no room for all of its {size} bytes")
            return False
        self._room -= size
        return True


def _places(entry: EntryPoint, roles: OutputRoles) -> bool:
    return not roles.positions.keys().isdisjoint(entry.interface)


def _brings_its_storage(stage: Context, expression: Collection[Instruction]) -> bool:
    """With `--extend`, another shader with this position is sure to have the block only if the position reads it."""
    grants = stage.storage.grants
    if grants.extends_at is None or grants.uniforms is None:
        return True
    return any(value.op == Op.Load and place_of(root_of(value.args[0])) == grants.uniforms[:2] for value in expression)


def _may_round(uniformity: Uniformity, value: Instruction) -> bool:
    return not (value.type.is_integer or value.type.is_bool) or bool(uniformity.states.get(value, 0) & INEXACT)


def _rounded(expression: Collection[Instruction]) -> set[Instruction]:
    """All but the pure integer work, which gives the same bits wherever and however it is done."""
    floats = (value for value in expression if value.type.is_float)
    return set(reachable(floats, lambda value: [user for user in value.users if user in expression]))


class _ExpressionPrices(Prices):
    """Prices that see neither a value's users outside the expression, nor the loops and branches around it."""

    def __init__(self, stage: Context, uniformity: Uniformity, expression: Collection[Instruction]) -> None:
        super().__init__(
            stage.settings, uniformity, specialize(stage.module, uniformity.function, uniformity.structure)
        )
        self._states = uniformity.states
        self._expression = expression

    def in_shader(self, value: Instruction) -> float:
        state = self._states.get(value)
        if self.defaults.is_idle(value) or (state is not None and not state & UNIFORM):
            return 0.0
        if value.op == Op.Load and state is not None:
            return self.of_word(value, self.storage.source_load) * words_of(value.type)
        # How a table is read is not the position's own choice, and shows in all but its float arithmetic.
        if state is None and not (value.type.is_float and value.args and value.args[0].type.is_float):
            return 0.0
        users = [user for user in value.users if user in self._expression]
        if value.op in PRODUCTS and users and all(user.op in SUMS for user in users):
            return 0.0
        costs = (self.varying if state is None or self.is_left_by_driver(state) else self.uniform).costs
        return float(sum(getattr(costs, name) * count for name, count in work(value) if name != "modifier"))

    def of_reading(self, value: Instruction) -> float:
        return self.of_word(value, self.storage.load) * words_of(value.type)

    def weight(self, value: Instruction) -> float:
        return 1.0
