"""Applies the rules that pay, and keeps what is needed to take each back."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from predraw.rewrite.rules import Proposal, Rule, RuleIndex, Search
from predraw.spirv import Builder, Function, Instruction, Module, Type
from predraw.support.graphs import reachable


class Rewrite(NamedTuple):
    """`new` has taken over the users of `old`, which stays in place until dead code is removed."""

    rule: Rule | Search
    old: Instruction
    new: Instruction
    values: tuple[Instruction, ...]
    """What must be stored for it to pay. These are shared, so they may stand where they do not dominate `new`."""
    gain: float
    needs_storage: bool

    @property
    def description(self) -> str:
        return self.rule.summary


class Rewriter(Builder, ABC):
    """The builder that rules emit with. A pass derives from it, to say what may change and what that is worth."""

    def __init__(self, module: Module, function: Function, rules: RuleIndex) -> None:
        super().__init__(module, function.blocks[0])
        self.applied: list[Rewrite] = []
        self.made: dict[Instruction, float] = {}
        """Each new value that is meant to be stored, and the work that the old instruction did for it."""
        self.results: set[Instruction] = set()
        """Each `new`. Undoing replaces only these, so no later rewrite may take one apart."""
        self._function = function
        self._rules = rules
        self._emitted: dict[Instruction, None] = {}

    @abstractmethod
    def may_change(self, value: Instruction) -> bool:
        """Whether a value may be computed another way."""

    @abstractmethod
    def price(self, rule: Rule | Search, value: Instruction, proposal: Proposal) -> float | None:
        """What a proposal gains in one invocation, or None if it is not worth trying."""

    def may_absorb(self, user: Instruction, operand: Instruction) -> bool:
        """Whether `operand` dies when `user` is rewritten. Across blocks, work would move into a loop or a branch."""
        is_private = len(operand.users) == 1 and operand.block is user.block
        return is_private and operand not in self.results and self.may_change(operand)

    def emit(self, op: int, type: Type, *args: Instruction, literals: tuple[int, ...] = ()) -> Instruction:
        value = super().emit(op, type, *args, literals=literals)
        self._emitted[value] = None
        return value

    def run(self) -> None:
        """Give each instruction to the first rule that fits and pays."""
        ops = self._rules.by_op
        for value in [value for value in self._function.instructions() if value.op in ops]:
            if self.may_change(value):
                self._try_rules(value)

    def worth(self) -> dict[Instruction, float]:
        """For each value in `made`, the work that it and its share of the rewrites took out of the shader."""
        worth = dict(self.made)
        for rewrite in self.applied:
            for value in rewrite.values:
                worth[value] += rewrite.gain / len(rewrite.values)
        return worth

    def undo(self, rewrite: Rewrite) -> None:
        rewrite.new.replace_uses(rewrite.old)
        self.applied.remove(rewrite)

    def undo_all(self) -> None:
        for rewrite in reversed(self.applied):
            rewrite.new.replace_uses(rewrite.old)
        self.applied = []
        for value in self._emitted:
            value.remove()

    def _try_rules(self, old: Instruction) -> None:
        for rule in self._rules.by_op.get(old.op, ()):
            proposal = rule.propose(self, old)
            if isinstance(proposal, Proposal) and (gain := self.price(rule, old, proposal)) is not None:
                self._apply(rule, old, proposal, gain)
                return

    def _apply(self, rule: Rule | Search, old: Instruction, proposal: Proposal, gain: float) -> None:
        self.anchor, self.line, before = old, old.line, old.prev
        new = self.bitcast(proposal.build(), old.type)
        self.applied.append(Rewrite(rule, old, new, self._values_to_store(new), gain, proposal.needs_storage))
        new.names = old.names
        self.results.add(new)
        old.replace_uses(new)
        if not proposal.needs_storage:
            emitted = []
            while (before := before.next) is not old:
                emitted.append(before)
            for value in emitted:
                self._try_rules(value)

    def _values_to_store(self, new: Instruction) -> tuple[Instruction, ...]:
        def operands(value: Instruction) -> list[Instruction]:
            is_own = value in self._emitted and value not in self.made and value not in self.results
            return value.args if is_own else []

        return tuple(value for value in reachable([new], operands) if value in self.made)
