"""The rows of a rule table, and the index that finds the few that can fit an instruction."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from predraw.rewrite.terms import Match, Term, build, commutations, match
from predraw.semantics import FloatLevel
from predraw.spirv import Builder, Instruction
from predraw.spirv.ir import CONSTANTS


class Proposal(NamedTuple):
    """A rewrite that has changed nothing yet, with the facts by which a `Rewriter` prices it."""

    build: Callable[[], Instruction]
    gain: float = 0.0
    """The work saved each time that the instruction runs."""
    stored_words: float = 0
    """The storage that its new values need, if that could outweigh the gain."""
    freed_words: float = 0
    """The inputs that the shader may no longer have to read."""
    hidden_gain: float = 0.0
    """Work inside the old instruction that the new values take over. It is credited to them, not to the rewrite."""
    suits_target: bool = True
    needs_storage: bool = True
    """False for a rewrite that only prepares for others. The rules are tried on what it emits."""


class Rule(NamedTuple):
    """Replaces what matches `pattern`. See `terms` for how both sides are written."""

    name: str
    pattern: tuple[Any, ...]
    replacement: Term
    level: FloatLevel
    """The lowest level that allows it."""
    summary: str = ""
    """What `--explain` says."""
    where: Callable[[Any, Instruction], bool] | None = None
    """A test of the matched instruction as a whole, for what the tests of single variables cannot say."""
    commutes: bool = False
    """Whether it also matches with the operands of commutative operations swapped."""
    saves: int = 0
    """The float operations saved for each component."""
    stores: Callable[[int], int] | None = None
    """`Proposal.stored_words`, from the number of components."""

    @property
    def ops(self) -> Collection[int]:
        return self.pattern[:1]

    @property
    def ends_in_constant(self) -> bool:
        return isinstance(self.pattern[-1], int | float)

    def propose(self, builder: Any, value: Instruction) -> Proposal | None:
        found: Match = {}
        if match(builder, self.pattern, value, found) and (self.where is None or self.where(builder, value)):
            return Proposal(lambda: build(builder, self.replacement, found, value.type))
        return None


class Search(NamedTuple):
    """A rule that no fixed pattern can state, such as one on sums of any length."""

    name: str
    ops: Collection[int]
    propose: Callable[[Any, Instruction], Proposal | Instruction | None]
    """Is given the builder and an instruction. For `RuleIndex.replacement` it may give the new value itself."""
    level: FloatLevel
    summary: str = ""
    ends_in_constant: bool = False
    """Whether it only fits where the last operand is a constant. Most are not, so the index saves the call."""


class RuleIndex:
    """The rules that one float level allows, by opcode."""

    def __init__(self, rules: Sequence[Rule | Search]) -> None:
        self.by_op: dict[int, list[Rule | Search]] = {}
        self._without_constant: dict[int, list[Rule | Search]] = {}
        for rule in rules:
            for op in rule.ops:
                self.by_op.setdefault(op, []).append(rule)
                if not rule.ends_in_constant:
                    self._without_constant.setdefault(op, []).append(rule)

    def replacement(self, builder: Builder, value: Instruction) -> Instruction | None:
        """What the first rule that fits makes of `value`, without asking whether it pays."""
        args = value.args
        for rule in (self.by_op if args and args[-1].op in CONSTANTS else self._without_constant).get(value.op, ()):
            new = rule.propose(builder, value)
            if isinstance(new, Proposal):
                builder.anchor, builder.line = value, value.line
                new = new.build()
            # An integer operation may change the signedness, and then its operand cannot stand for it.
            if new is not None and new.type is value.type:
                return new
        return None


class RuleTable:
    """Rules in the order in which they are tried."""

    def __init__(self, *rules: Rule | Search) -> None:
        self.rules = rules
        self._indexes: dict[FloatLevel, RuleIndex] = {}

    def at(self, level: FloatLevel) -> RuleIndex:
        if level not in self._indexes:
            allowed = [spelling for rule in self.rules if rule.level <= level for spelling in _spellings(rule)]
            self._indexes[level] = RuleIndex(allowed)
        return self._indexes[level]


def _spellings(rule: Rule | Search) -> Sequence[Rule | Search]:
    if isinstance(rule, Rule) and rule.commutes:
        return [rule._replace(pattern=pattern) for pattern in commutations(rule.pattern)]
    return [rule]
