"""Tells the rule engine what is uniform and what a regrouping is worth, and shares the new uniform values."""

from collections.abc import Iterable
from typing import Any

from predraw.analysis.precision import feeding_precise
from predraw.analysis.uniformity import Uniformity
from predraw.passes.context import Context
from predraw.passes.preamble.exposure import emit_by_lanes, has_mixed_lanes
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.prices import Prices, words_of
from predraw.rewrite import Proposal, Rewriter, Rule, RuleIndex, Search
from predraw.semantics import LANEWISE, MOVES
from predraw.spirv import Instruction, Op, Type


class Regrouper(Rewriter):
    def __init__(
        self, context: Context, uniformity: Uniformity, mobility: Mobility, prices: Prices, rules: RuleIndex
    ) -> None:
        super().__init__(context.module, uniformity.function, rules)
        self.uniformity = uniformity
        self.prices = prices
        self.notes: dict[Instruction, Any] = {}
        """What a search has worked out about a value, for its later calls."""
        self._is_forced = "preamble" in context.settings.forced
        self._fixed = mobility.frozen | feeding_precise(uniformity.function)
        # Narrower floats would overflow too easily.
        self._float_widths = {32, 64} - mobility.controlled_widths
        self._shared: dict[tuple[object, ...], Instruction] = {}
        self._spellings: dict[Instruction, Instruction] = {}

    def may_change(self, value: Instruction) -> bool:
        if value in self.uniformity.states or value in self._fixed or value.decorations:
            return False
        if self.prices.defaults.is_idle(value):
            return False
        return value.type.width in self._float_widths if value.type.is_float else value.type.width == 32

    def is_uniform(self, value: Instruction) -> bool:
        return self.uniformity.is_uniform(value) and not self.prices.defaults.is_constant(value)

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
        if key in self._shared and op not in MOVES:
            return self._shared[key]
        is_splittable = op in LANEWISE and type.op == Op.TypeVector
        if is_splittable and has_mixed_lanes(self.uniformity, list(args), type.components):
            return self.construct(type, emit_by_lanes(self, op, self.module.null(type), list(args)))
        value = super().emit(op, type, *args, literals=literals)
        self.uniformity.update(value)
        if op in MOVES:
            self._spellings[value] = self._shared.setdefault(key, value)
        elif self.uniformity.is_uniform(value):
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
