"""Fold constants, drop identities, merge equal expressions, and follow branches whose condition is known.

Float arithmetic is never rearranged here, and only loads from memory that nothing can write are merged.
"""

from predraw.analysis.dominance import Dominance
from predraw.analysis.memory import is_constant_buffer, root_of
from predraw.passes.cleanup.composites import simplify_assembly, simplify_extract
from predraw.passes.cleanup.replacing import is_plain
from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.semantics import COMMUTATIVE, PURE, fold
from predraw.spirv import NO_BLOCK, Block, Function, Instruction, Module, Op
from predraw.spirv.ir import ACCESS_CHAINS, CONSTANTS

_ASSEMBLIES = frozenset({Op.CompositeConstruct, Op.VectorShuffle, Op.CompositeInsert})
# A sampled image must be made in the block that uses it.
_MERGEABLE = (PURE - {Op.SampledImage, Op.Image}) | {Op.Load}
_RIGHT_IDENTITIES = {
    Op.IAdd: 0,
    Op.ISub: 0,
    Op.BitwiseOr: 0,
    Op.BitwiseXor: 0,
    Op.ShiftLeftLogical: 0,
    Op.ShiftRightLogical: 0,
    Op.ShiftRightArithmetic: 0,
    Op.IMul: 1,
    Op.UDiv: 1,
    Op.SDiv: 1,
}
_DECIDING = {Op.LogicalAnd: Op.ConstantFalse, Op.LogicalOr: Op.ConstantTrue}
_MAX_ROUNDS = 4


def simplify(module: Module, function: Function, *, fold_floats: bool) -> None:
    for _ in range(_MAX_ROUNDS):
        _simplify_values(module, function, fold_floats)
        followed = [block for block in function.blocks if _follow_known_branch(block)]
        if not followed:
            return
        remove_unreachable(module, function)


def _simplify_values(module: Module, function: Function, fold_floats: bool) -> None:
    dominance = Dominance(function)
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
            elif op not in ACCESS_CHAINS and (not value.decorations or is_plain(value)):
                simpler = _simpler(module, value, fold_floats)
                if simpler is not None and simpler.type is value.type:
                    value.replace(simpler)
                    continue
            details: tuple[object, ...] = value.literals
            if value.decorations:
                details += tuple([(entry.kind, entry.literals, entry.ids) for entry in value.decorations])
            key = (op, value.type, details, *value.args)
            twin = available.get(key)
            if twin is None and op in COMMUTATIVE and value.type.is_integer:
                twin = available.get((op, value.type, details, *reversed(value.args)))
            if twin is not None and (twin.block is block or dominance.dominates(twin.block, block)):
                value.replace(twin)
            else:
                available[key] = value


def _simpler(module: Module, value: Instruction, fold_floats: bool) -> Instruction | None:
    op, args = value.op, value.args
    if op == Op.CompositeExtract:
        return simplify_extract(module, value)
    if op in _ASSEMBLIES:
        return simplify_assembly(module, value) if is_promotable_type(module, value.type) else None
    if op == Op.CopyObject:
        return args[0]
    if op == Op.Select:
        if args[1] is args[2] or args[0].op == Op.ConstantTrue:
            return args[1]
        return args[2] if args[0].op == Op.ConstantFalse else None
    if op in _DECIDING:
        for known, other in (args, args[::-1]):
            if known.op == Op.ConstantTrue or known.op == Op.ConstantFalse:
                return known if known.op == _DECIDING[op] else other
    if args[-1].op not in CONSTANTS:
        return None
    if all(arg.op in CONSTANTS for arg in args):
        return fold(module, value, floats=fold_floats) if is_promotable_type(module, value.type) else None
    return args[0] if op in _RIGHT_IDENTITIES and args[1].integer == _RIGHT_IDENTITIES[op] else None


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
