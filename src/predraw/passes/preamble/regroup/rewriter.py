"""Emits the regrouped forms, and keeps what is needed to price them and to take them back."""

from collections.abc import Collection
from typing import NamedTuple

from predraw.analysis.uniformity import Uniformity
from predraw.passes.preamble.exposure import emit_by_lanes, has_mixed_lanes
from predraw.passes.preamble.prices import Prices, words_of
from predraw.semantics import LANEWISE, MOVES
from predraw.spirv import Builder, Instruction, Module, Op, Type


class Regrouping(NamedTuple):
    """`new` has taken over the users of `old`, which stays in place until dead code is removed."""

    description: str
    old: Instruction
    new: Instruction
    values: tuple[Instruction, ...]
    """What the preamble must store. These are shared, so they may stand where they do not dominate `new`."""
    gain: float
    needs_storage: bool
    """False if it pays with nothing stored."""


class Rewriter(Builder):
    def __init__(
        self,
        module: Module,
        uniformity: Uniformity,
        prices: Prices,
        fixed: set[Instruction],
        float_widths: Collection[int],
        *,
        is_forced: bool,
    ) -> None:
        super().__init__(module, uniformity.function.blocks[0])
        self.uniformity = uniformity
        self.prices = prices
        self.is_forced = is_forced
        self.applied: list[Regrouping] = []
        self.made: dict[Instruction, float] = {}
        """Each new uniform value, and the work that the shader did for it before, hidden inside an instruction."""
        self.results: set[Instruction] = set()
        """Each `new`. Undoing replaces only these, so a rewrite that uses a part of one needs its values stored too."""
        self._fixed = fixed
        self._float_widths = float_widths
        self._shared: dict[tuple[object, ...], Instruction] = {}
        self._spellings: dict[Instruction, Instruction] = {}
        self._first_moves: dict[tuple[object, ...], Instruction] = {}
        self._emitted: dict[Instruction, None] = {}

    def may_change(self, value: Instruction) -> bool:
        """Whether a value varies, and may be computed another way. Floats under 32 bits would overflow too easily."""
        if value in self.uniformity.states or value in self._fixed or value.decorations:
            return False
        if self.prices.defaults.is_idle(value):
            return False
        return value.type.width in self._float_widths if value.type.is_float else value.type.width == 32

    def is_uniform(self, value: Instruction) -> bool:
        return self.uniformity.is_uniform(value) and not self.prices.defaults.is_constant(value)

    def is_per_draw(self, value: Instruction) -> bool:
        return self.uniformity.is_per_draw(value)

    def is_worthwhile(self, gain: float, new_words: float, old_words: float) -> bool:
        """A first test. Whether the old operands really leave the shader is settled with all other uniform work."""
        storage = self.prices.storage
        return self.is_forced or gain + storage.source_load * old_words > storage.load * new_words

    def start(self, old: Instruction) -> None:
        self.anchor, self.line = old, old.line

    def emit(self, op: int, type: Type, *args: Instruction, literals: tuple[int, ...] = ()) -> Instruction:
        # Moves stay where they are needed, so equal ones are told by their spelling.
        key = (op, type, literals, *(self._spellings.get(arg, arg) for arg in args))
        if key in self._shared:
            return self._shared[key]
        if (
            op in LANEWISE
            and type.op == Op.TypeVector
            and has_mixed_lanes(self.uniformity, list(args), type.components)
        ):
            return self.construct(type, emit_by_lanes(self, op, self.module.null(type), list(args)))
        value = super().emit(op, type, *args, literals=literals)
        self._emitted[value] = None
        self.uniformity.update(value)
        if op in MOVES:
            self._spellings[value] = self._first_moves.setdefault(key, value)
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

    def finish(self, description: str, new: Instruction, gain: float, *, needs_storage: bool = True) -> None:
        """Put `new` in the place of the instruction given to `start`. `gain` is the varying work saved each time."""
        old = self.anchor
        new = self.bitcast(new, old.type)
        values: dict[Instruction, None] = {}
        pending, seen = [new], {new}
        while pending:
            value = pending.pop()
            if value in self.made:
                values[value] = None
            elif value in self._emitted and value not in self.results:
                pending += (arg for arg in value.args if arg not in seen)
                seen.update(value.args)
        new.names = old.names
        self.results.add(new)
        old.replace_uses(new)
        gain *= self.prices.weight(old)
        self.applied.append(Regrouping(description, old, new, tuple(values), gain, needs_storage))

    def undo(self, regrouping: Regrouping) -> None:
        regrouping.new.replace_uses(regrouping.old)
        self.applied.remove(regrouping)

    def undo_all(self) -> None:
        for regrouping in reversed(self.applied):
            regrouping.new.replace_uses(regrouping.old)
        self.applied = []
        for value in self._emitted:
            value.remove()


def total_words(values: Collection[Instruction]) -> float:
    return sum(words_of(value.type) for value in values)
