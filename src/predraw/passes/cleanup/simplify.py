"""Fold constants, drop identities, merge equal expressions, and follow branches whose condition is known.

Float arithmetic is never rearranged here, and only loads from memory that nothing can write are merged.
"""

from collections.abc import Collection

from predraw.analysis.dominance import Dominance
from predraw.analysis.memory import is_constant_buffer, root_of
from predraw.passes.cleanup.composites import simplify_assembly, simplify_extract
from predraw.passes.cleanup.replacing import is_plain
from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.rewrite import Rule, RuleTable, Search, Variable
from predraw.semantics import ASSEMBLIES, COMMUTATIVE, HANDLES, PURE, FloatLevel, fold
from predraw.spirv import NO_BLOCK, Block, Builder, Function, Instruction, Module, Op
from predraw.spirv.ir import ACCESS_CHAINS, CONSTANTS

# A sampled image must be made in the block that uses it.
_MERGEABLE = (PURE - HANDLES) | ACCESS_CHAINS | {Op.Load}
_FOLDED = PURE - HANDLES - ASSEMBLIES - {Op.CompositeExtract, Op.CopyObject, Op.Select}
_MAX_ROUNDS = 4


class Simplifier(Builder):
    """The builder that the rules are given."""

    def __init__(self, module: Module, function: Function, fold_floats: bool) -> None:
        super().__init__(module, function.blocks[0])
        self._fold_floats = fold_floats

    def may_absorb(self, user: Instruction, operand: Instruction) -> bool:
        return not operand.decorations

    def fold(self, value: Instruction) -> Instruction | None:
        can_fold = value.args[0].op in CONSTANTS and is_promotable_type(self.module, value.type)
        return fold(self.module, value, floats=self._fold_floats) if can_fold else None

    def reassemble(self, value: Instruction) -> Instruction | None:
        return simplify_assembly(self.module, value) if is_promotable_type(self.module, value.type) else None


EXACT = FloatLevel.EXACT
x, y, scalar = Variable("x"), Variable("y"), Variable("scalar", lambda _, value: value.type.is_scalar)

RULES = RuleTable(
    Search("extract", (Op.CompositeExtract,), lambda code, value: simplify_extract(code.module, value), EXACT),
    Search("reassemble", ASSEMBLIES, Simplifier.reassemble, EXACT),
    Rule("copy", (Op.CopyObject, x), x, EXACT),
    Rule("select-same", (Op.Select, y, x, x), x, EXACT),
    Rule("select-true", (Op.Select, True, x, y), x, EXACT),
    Rule("select-false", (Op.Select, False, x, y), y, EXACT),
    Rule("and-false", (Op.LogicalAnd, x, False), False, EXACT, commutes=True),
    Rule("and-true", (Op.LogicalAnd, x, True), x, EXACT, commutes=True),
    Rule("or-true", (Op.LogicalOr, x, True), True, EXACT, commutes=True),
    Rule("or-false", (Op.LogicalOr, x, False), x, EXACT, commutes=True),
    Search("fold", _FOLDED, Simplifier.fold, EXACT, ends_in_constant=True),
    Rule("add-zero", (Op.IAdd, scalar, 0), scalar, EXACT),
    Rule("subtract-zero", (Op.ISub, scalar, 0), scalar, EXACT),
    Rule("or-zero", (Op.BitwiseOr, scalar, 0), scalar, EXACT),
    Rule("xor-zero", (Op.BitwiseXor, scalar, 0), scalar, EXACT),
    Rule("shift-left-zero", (Op.ShiftLeftLogical, scalar, 0), scalar, EXACT),
    Rule("shift-right-zero", (Op.ShiftRightLogical, scalar, 0), scalar, EXACT),
    Rule("shift-signed-zero", (Op.ShiftRightArithmetic, scalar, 0), scalar, EXACT),
    Rule("multiply-one", (Op.IMul, scalar, 1), scalar, EXACT),
    Rule("divide-one", (Op.UDiv, scalar, 1), scalar, EXACT),
    Rule("divide-signed-one", (Op.SDiv, scalar, 1), scalar, EXACT),
)


def simplify(module: Module, function: Function, *, fold_floats: bool, apart: Collection[Instruction] = ()) -> None:
    """A value that is `apart` gives way to an equal one of another block only if that is apart too."""
    kept_apart = set(apart)
    for _ in range(_MAX_ROUNDS):
        _simplify_values(Simplifier(module, function, fold_floats), function, kept_apart)
        followed = [block for block in function.blocks if _follow_known_branch(block)]
        if not followed:
            return
        remove_unreachable(module, function)


def _simplify_values(code: Simplifier, function: Function, apart: set[Instruction]) -> None:
    dominance, rules = Dominance(function), RULES.at(EXACT)
    available: dict[tuple[object, ...], Instruction] = {}
    read_only: dict[Instruction, bool] = {}
    for block in dominance.preorder:
        value: Instruction = block
        while (value := value.next) is not block:
            op = value.op
            if op not in _MERGEABLE:
                if op == Op.Phi:
                    _remove_if_trivial(value, dominance)
                continue
            if op == Op.Load:
                root = root_of(value.args[0])
                if root not in read_only:
                    read_only[root] = is_constant_buffer(root)
                if value.literals or not read_only[root]:
                    continue
            elif (not value.decorations or is_plain(value)) and (simpler := rules.replacement(code, value)):
                value.replace(simpler)
                continue
            details: tuple[object, ...] = value.literals
            if value.decorations:
                details += tuple([(entry.kind, entry.literals, entry.ids) for entry in value.decorations])
            key = (op, value.type, details, *value.args)
            twin = available.get(key)
            if twin is None and op in COMMUTATIVE and value.type.is_integer:
                twin = available.get((op, value.type, details, *reversed(value.args)))
            if twin is not None and value in apart:
                if twin.block is block:
                    apart.add(twin)
                elif twin not in apart:
                    twin = None
            if twin is not None and (twin.block is block or dominance.dominates(twin.block, block)):
                value.replace(twin)
            else:
                available[key] = value


def _remove_if_trivial(phi: Instruction, dominance: Dominance) -> None:
    """Remove a phi that has one value to choose from, and then those that this leaves with one."""
    pending = [phi]
    while pending:
        phi = pending.pop()
        if phi.op != Op.Phi:
            continue
        choices = [value for value in dict.fromkeys(phi.args[::2]) if value is not phi]
        if len(choices) != 1 or not is_plain(phi):
            continue
        # In a valid module the choice always comes first. In another, this would make a value its own operand.
        source = choices[0].block
        if source is NO_BLOCK or (source is not phi.block and dominance.dominates(source, phi.block)):
            pending += (user for user in phi.users if user.op == Op.Phi and user is not phi)
            phi.replace(choices[0])


def _follow_known_branch(header: Block) -> bool:
    branch, merge = header.terminator, header.merge_block
    if branch.op != Op.BranchConditional or branch.args[0].op not in (Op.ConstantTrue, Op.ConstantFalse):
        return False
    if merge is None or header.continue_target is not None:
        return False
    # Another conditional branch to the merge block is only valid while the selection stands.
    if any(block is not header and block.terminator.op != Op.Branch for block in merge.predecessors):
        return False
    taken, skipped = branch.args[1:] if branch.args[0].op == Op.ConstantTrue else branch.args[:0:-1]
    header.tail.remove()
    branch.rewrite(Op.Branch, [taken])
    if isinstance(skipped, Block) and skipped is not taken:
        for phi in skipped.phis():
            phi.set_incoming(pair for pair in phi.incoming() if pair[1] is not header)
    return True
