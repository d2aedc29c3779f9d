"""Tells the rule engine what is uniform and what a regrouping is worth, and shares the new uniform values."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from predraw.analysis.jumps import Jumps, find_jumps
from predraw.analysis.liveness import effects
from predraw.analysis.precision import feeding_precise
from predraw.analysis.uniformity import UNIFORM, Uniformity
from predraw.passes.context import Context
from predraw.passes.preamble.exposure import emit_by_lanes, has_mixed_lanes
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.prices import Prices, words_of
from predraw.passes.preamble.series import SeriesFinder
from predraw.rewrite import Proposal, Rewriter, Rule, RuleIndex, Search
from predraw.semantics import IMAGE_READS, LANEWISE, MOVES, FloatLevel
from predraw.spirv import Instruction, Op, Type
from predraw.support.graphs import reachable

MATRIX_PRODUCTS = {Op.MatrixTimesVector: 0, Op.VectorTimesMatrix: 1}
"""Which operand is the matrix."""
_BY_LANE = LANEWISE | MOVES | {Op.Phi, Op.Select}


class Regrouper(Rewriter):
    def __init__(
        self,
        context: Context,
        uniformity: Uniformity,
        mobility: Mobility,
        prices: Prices,
        rules: RuleIndex,
        pinned: Collection[Instruction],
        position: Collection[Instruction] | None,
    ) -> None:
        super().__init__(context.module, uniformity.function, rules)
        self.uniformity = uniformity
        self.prices = prices
        self.notes: dict[Instruction, Any] = {}
        """What a search has worked out about a value, for its later calls."""
        self.is_portable = context.settings.is_on("portable")
        self._is_forced = "preamble" in context.settings.forced
        self.position = position
        """If this is a position's expression, nothing else may change or have a say."""
        self.is_careful = context.settings.float_level < FloatLevel.FAST
        self._fixed = {*mobility.frozen, *pinned, *feeding_precise(uniformity.function, position)}
        # Narrower floats would overflow too easily.
        self._float_widths = {32, 64} - mobility.controlled_widths
        self._shared: dict[tuple[object, ...], Instruction] = {}
        self._spellings: dict[Instruction, Instruction] = {}
        self._by_trip: set[Instruction] = set()

    def may_change(self, value: Instruction) -> bool:
        if value in self.uniformity.states or value in self._fixed or value.decorations:
            return False
        if self.prices.defaults.is_idle(value) or (self.position is not None and value not in self.position):
            return False
        if not value.type.is_float:
            return value.type.width == 32
        # No float rule keeps every bit, and `floor` or a comparison makes the last bit a whole step.
        return value.type.width in self._float_widths and not (self.is_careful and value in self._jumps.certain)

    def may_invert(self, quotient: Instruction) -> bool:
        """Whether `x / u` may be `x * (1 / u)`, which is just under 1 for `41 / 41`."""
        return not self.is_careful or quotient not in self._jumps.possible

    def users(self, value: Instruction) -> list[Instruction]:
        return [user for user in value.users if self.position is None or user in self.position]

    @cached_property
    def last_products(self) -> Collection[Instruction]:
        """All that reaches an effect or a sampler with no other matrix than a constant one, such as a flip."""

        def operands(value: Instruction) -> list[Instruction]:
            matrix = value.args[MATRIX_PRODUCTS[value.op]] if value.op in MATRIX_PRODUCTS else None
            is_last = matrix is not None and self.uniformity.states.get(matrix, UNIFORM) & UNIFORM
            return [] if is_last or value.op == Op.Label else value.args

        function = self.uniformity.function
        return reachable(self._own([*effects(function), *function.find_all(*IMAGE_READS)]), operands)

    @cached_property
    def divided(self) -> Collection[Instruction]:
        """All that reaches a division by a varying value lane by lane, as in `clip.z / clip.w`."""
        divisions = self._own(self.uniformity.function.find_all(Op.FDiv))
        by_varying = (division for division in divisions if not self.is_per_draw(division.args[1]))
        return reachable(by_varying, lambda value: value.args if value.op in _BY_LANE else ())

    def _own(self, values: Iterable[Instruction]) -> list[Instruction]:
        return [value for value in values if self.position is None or value in self.position]

    @cached_property
    def _jumps(self) -> Jumps:
        return find_jumps(self.module, self.uniformity.structure, self.position)

    def is_uniform(self, value: Instruction) -> bool:
        return self.uniformity.is_uniform(value) and not self.prices.defaults.is_constant(value)

    def take_by_trip(self, value: Instruction) -> bool:
        """Whether a value can be stored for each trip of its loops. If so, what is made from it is meant to be."""
        if self.uniformity.states.get(value, 0) & UNIFORM and self.position is None and self._series.of(value):
            self._by_trip.add(value)
        return value in self._by_trip

    @cached_property
    def _series(self) -> SeriesFinder:
        return SeriesFinder(self.uniformity)

    def is_per_draw(self, value: Instruction) -> bool:
        """Whether a value is uniform or constant."""
        return self.uniformity.is_per_draw(value)

    def uniform_words(self, values: Iterable[Instruction]) -> float:
        return sum(words_of(value.type) for value in values if self.is_uniform(value))

    def price(self, rule: Rule | Search, value: Instruction, proposal: Proposal) -> float | None:
        """A first test. Whether the old operands really leave the shader is settled with all other uniform work."""
        storage, gain, stored, freed = self.prices.storage, proposal.gain, proposal.stored_words, proposal.freed_words
        if isinstance(rule, Rule):
            gain = rule.saves * value.type.components * self.prices.varying.costs.float
            stored, freed = rule.stores(value.type.components) if rule.stores else 0, self.uniform_words(value.args)
        pays = not stored or gain + proposal.hidden_gain + storage.source_load * freed > storage.load * stored
        return gain * self.prices.weight(value) if self._is_forced or (pays and proposal.suits_target) else None

    def emit(self, op: int, type: Type, *args: Instruction, literals: tuple[int, ...] = ()) -> Instruction:
        # A move is emitted anew wherever it is needed, so the first of equal moves stands for all of them in a key.
        key = (op, type, literals, *(self._spellings.get(arg, arg) for arg in args))
        if is_by_trip := not self._by_trip.isdisjoint(args):
            # Which trips a value has depends on its block.
            key += (self.anchor.block,)
        if key in self._shared and op not in MOVES:
            return self._shared[key]
        is_splittable = op in LANEWISE and type.op == Op.TypeVector
        if is_splittable and has_mixed_lanes(self.uniformity, list(args), type.components):
            return self.construct(type, emit_by_lanes(self, op, self.module.null(type), list(args)))
        value = super().emit(op, type, *args, literals=literals)
        self.uniformity.update(value)
        if is_by_trip and value in self.uniformity.states:
            self._by_trip.add(value)
        if op in MOVES:
            self._spellings[value] = self._shared.setdefault(key, value)
        elif self.uniformity.is_uniform(value) or value in self._by_trip:
            self._shared[key] = value
            self.made[value] = 0.0
        return value

    def hidden(self, value: Instruction) -> Instruction:
        """Note that the driver computes this new uniform value too, when it expands the old instruction."""
        for part in value.args if value.op == Op.CompositeConstruct else (value,):
            if part in self.made:
                self.made[part] = self.prices.in_shader(part)
        return value

    def reciprocal(self, value: Instruction) -> Instruction:
        return self.hidden(self.binary(Op.FDiv, self.module.float_constant(value.type, 1), value))

    def multiply(self, left: Instruction, right: Instruction) -> Instruction:
        """A float or integer product. A float scalar may scale a vector."""
        if left.type.is_scalar and not right.type.is_scalar:
            left, right = right, left
        if not left.type.is_float:
            return self.binary(Op.IMul, left, right)
        return self.binary(Op.FMul if left.type is right.type else Op.VectorTimesScalar, left, right)
