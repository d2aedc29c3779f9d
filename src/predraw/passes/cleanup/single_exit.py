"""Give a function one return, at its end, so that it can be inlined.

`if (c) return a; rest` becomes `if (c) result = a; else rest`. Only where a branch may or may not have returned is a
flag tested, and a return inside a loop or a switch first breaks out of it. The usual shortcut, a one-trip loop around
the whole body, is never taken: it can cost a shader most of its speed.
"""

from enum import Enum, auto

from predraw.analysis.dominance import Dominance
from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.spirv import (
    DEBUG_BASE,
    NO_TYPE,
    Block,
    Builder,
    Decoration,
    Function,
    Instruction,
    Module,
    Op,
    StorageClass,
)
from predraw.spirv.builder import add_local
from predraw.spirv.ir import ACCESS_CHAINS, RETURNS

MAX_RETURNS = 64
"""The limit on a function's returns, and on how deeply one may be nested."""


class _Returns(Enum):
    NEVER = auto()
    SOMETIMES = auto()
    ALWAYS = auto()


def make_single_exit(module: Module, function: Function) -> Block | None:
    """The one block that returns, outside every construct. None, with nothing changed, if there can be none."""
    exits = [block for block in function.blocks if block.terminator.op in RETURNS]
    if len(function.blocks) == 1 or not exits:
        return exits[0] if exits else None
    structure = Structure(function)
    if len(exits) == 1 and structure.around[exits[0]] is None:
        return exits[0]
    if not _can_restructure(module, function, structure, exits):
        return None
    return _Restructuring(module, function).run(structure, exits)


def _can_restructure(module: Module, function: Function, structure: Structure, exits: list[Block]) -> bool:
    if len(exits) > MAX_RETURNS or max(map(structure.depth, exits)) > MAX_RETURNS:
        return False
    if function.type.op != Op.TypeVoid and not is_promotable_type(module, function.type):
        return False
    continue_targets = {construct.continue_target for construct in structure.headed_by.values()}
    for block, around in structure.around.items():
        if block in structure.merged_at and (block in continue_targets or block.continue_target):
            return False
        is_bare_branch = block.terminator.op in (Op.BranchConditional, Op.Switch) and block.merge is None
        if is_bare_branch and (around is None or around.breakable is None):
            return False
    return all(_can_cross_blocks(module, instruction) for instruction in function.instructions())


def _can_cross_blocks(module: Module, value: Instruction) -> bool:
    """Whether a value can still reach its users if it stops dominating them."""
    if value.op != Op.Phi and all(user.block is value.block for user in value.users):
        return True
    return value.op == Op.Variable or is_promotable_type(module, value.type) or _can_rematerialize(value)


def _can_rematerialize(value: Instruction) -> bool:
    if value.op == Op.Load:
        return value.args[0].type.storage_class == StorageClass.UniformConstant
    return value.op in ACCESS_CHAINS


class _Restructuring:
    def __init__(self, module: Module, function: Function) -> None:
        self.module = module
        self.function = function
        self.flag = add_local(module, function, module.bool_type())
        self.flag.set_args([module.constant(module.bool_type(), 0)])
        self.returning: set[Block] = set()
        """The headers of the constructs that hold a return."""

    def run(self, structure: Structure, exits: list[Block]) -> Block:
        module, function = self.module, self.function
        for block in function.blocks:
            for phi in block.phis():
                self.demote_phi(phi)
        result = None if function.type.op == Op.TypeVoid else self.add_variable_for(function)
        breaks: dict[Construct | None, list[Instruction]] = {}
        for block in exits:
            builder = Builder(module, block.terminator)
            builder.store(self.flag, module.constant(module.bool_type(), 1))
            if result is not None:
                builder.store(result, block.terminator.args[0])
            block.terminator.rewrite(Op.Return, [])
            construct = structure.around[block]
            breaks.setdefault(construct and construct.breakable, []).append(block.terminator)
            while construct is not None:
                self.returning.add(construct.header)
                construct = construct.parent
        for construct in reversed(structure.headed_by.values()):
            if construct in breaks:
                outer = construct.parent and construct.parent.breakable
                breaks.setdefault(outer, []).append(self.break_out(construct, breaks[construct]))
        last = self.add_block()
        self.lower(function.blocks[0], last, last)
        builder = Builder(module, last)
        if result is None:
            builder.emit(Op.Return, NO_TYPE)
        else:
            builder.emit(Op.ReturnValue, NO_TYPE, builder.load(result))
        remove_unreachable(module, function)
        self.restore_dominance()
        return last

    def break_out(self, construct: Construct, returns: list[Instruction]) -> Instruction:
        """Turn the returns in a loop or a switch into breaks. Gives the return after it that stands for them."""
        merge = construct.merge
        was_unreachable = not merge.predecessors
        for terminator in returns:
            terminator.rewrite(Op.Branch, [merge])
        self.returning.discard(construct.header)
        if was_unreachable:
            merge.terminator.rewrite(Op.Return, [])
            return merge.terminator
        rest, leave = self.split_off_contents(merge), self.add_block()
        Builder(self.module, leave).emit(Op.Return, NO_TYPE)
        builder = Builder(self.module, merge)
        builder.branch_if(builder.load(self.flag), leave, rest, merge=rest)
        self.returning.add(merge)
        return leave.terminator

    def lower(self, block: Block, end: Block, join: Block) -> _Returns:
        """Send the sequence of blocks from `block` to `end`, and the returns in it, to `join`."""
        while True:
            last, merge = block.terminator, block.merge_block
            if merge is not None and block in self.returning:
                return self.lower_selection(block, merge, end, join)
            if merge is not None:
                block = merge
            elif last.op == Op.Return or (last.op == Op.Branch and last.args[0] is end):
                outcome = _Returns.ALWAYS if last.op == Op.Return else _Returns.NEVER
                last.rewrite(Op.Branch, [join])
                return outcome
            elif last.op == Op.Branch:
                block = block.successors[0]
            else:
                return _Returns.NEVER

    def lower_selection(self, header: Block, merge: Block, end: Block, join: Block) -> _Returns:
        arms = header.successors
        outcomes = [_Returns.NEVER if arm is merge else self.lower(arm, merge, merge) for arm in arms]
        if merge.next.op == Op.Unreachable or all(outcome is _Returns.ALWAYS for outcome in outcomes):
            # No path gets here without having returned.
            for instruction in merge:
                instruction.remove()
            Builder(self.module, merge).branch(join)
            return _Returns.ALWAYS
        if merge.next is merge.terminator and merge.terminator.args == [end]:
            merge.terminator.rewrite(Op.Branch, [join])
            return _Returns.SOMETIMES
        rest = self.split_off_contents(merge)
        if _Returns.SOMETIMES in outcomes or _Returns.ALWAYS not in outcomes:
            after = self.add_block()
            builder = Builder(self.module, merge)
            builder.branch_if(builder.load(self.flag), after, rest, merge=after)
        else:
            # One arm always returns, so the rest of the sequence belongs to the other.
            after = merge
            for arm, outcome in zip(arms, outcomes, strict=True):
                if outcome is _Returns.NEVER:
                    (header if arm is merge else _last_block(arm, merge)).terminator.replace_arg(merge, rest)
        Builder(self.module, after).branch(join)
        return _Returns.ALWAYS if self.lower(rest, end, after) is _Returns.ALWAYS else _Returns.SOMETIMES

    def add_block(self) -> Block:
        self.function.blocks.append(Block(self.function))
        return self.function.blocks[-1]

    def split_off_contents(self, block: Block) -> Block:
        """Move all instructions of a block into a new one, and leave it empty."""
        rest = self.add_block()
        block.move_tail_to(block.next, rest)
        if block in self.returning:
            self.returning.remove(block)
            self.returning.add(rest)
        return rest

    def add_variable_for(self, value: Instruction) -> Instruction:
        variable = add_local(self.module, self.function, value.type)
        if value.has(Decoration.RelaxedPrecision):
            variable.decorate(Decoration.RelaxedPrecision)
        return variable

    def demote_phi(self, phi: Instruction) -> None:
        variable = self.add_variable_for(phi)
        for value, source in phi.incoming():
            Builder(self.module, source.tail).store(variable, value)
        phi.rewrite(Op.Load, [variable])

    def restore_dominance(self) -> None:
        """Code after a return's new path is no longer dominated by the code that the return skips."""
        dominance = Dominance(self.function)
        variables: dict[Instruction, Instruction] = {}
        pending = [instruction for instruction in self.function.instructions() if instruction.op < DEBUG_BASE]
        while pending:
            user = pending.pop()
            for value in dict.fromkeys(user.args):
                is_local = value.block is not value and dominance.is_reachable(value.block)
                if not is_local or dominance.dominates(value.block, user.block):
                    continue
                anchor = user.block.tail if user is user.block.terminator else user
                if _can_rematerialize(value):
                    replacement = value.copy(value.args.copy())
                    replacement.move_before(anchor)
                    pending.append(replacement)
                else:
                    if value not in variables:
                        variables[value] = self.add_variable_for(value)
                        Builder(self.module, value.next).store(variables[value], value)
                    replacement = Builder(self.module, anchor).load(variables[value])
                    if value.has(Decoration.NonUniform):
                        replacement.decorate(Decoration.NonUniform)
                user.replace_arg(value, replacement)


def _last_block(block: Block, end: Block) -> Block:
    """The block that ends the sequence from `block` to `end`."""
    while (following := block.merge_block or next(iter(block.successors), end)) is not end:
        block = following
    return block
