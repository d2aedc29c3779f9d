"""Follows switches whose selector is known, and joins the blocks that folded branches leave in a row."""

from predraw.analysis.structure import Structure
from predraw.passes.cleanup.replacing import forward
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.spirv import Block, Function, Instruction, Module, Op


def switch_target(switch: Instruction, selector: int) -> Block:
    size = 2 if switch.args[0].type.width > 32 else 1
    mask = (1 << switch.args[0].type.width) - 1
    for case, target in enumerate(switch.args[2:]):
        words = switch.literals[case * size : (case + 1) * size]
        if sum(word << 32 * at for at, word in enumerate(words)) & mask == selector:
            return target.block
    return switch.args[1].block


def follow_switches(module: Module, function: Function, switches: list[Instruction]) -> bool:
    """Says whether anything changed. A switch keeps its one case while a nested `break` needs it."""
    known = [switch for switch in switches if switch.args[0].integer is not None]
    narrowed = [switch for switch in known if len(switch.args) > 2]
    for switch in narrowed:
        header, taken = switch.block, switch_target(switch, switch.args[0].integer or 0)
        for skipped in header.successors:
            for phi in skipped.phis() if skipped is not taken else ():
                phi.set_incoming(pair for pair in phi.incoming() if pair[1] is not header)
        switch.rewrite(Op.Switch, [switch.args[0], taken])
    if narrowed:
        remove_unreachable(module, function)
    structure, is_opened = Structure(function) if known else None, False
    for switch in known if structure else ():
        if structure and switch.op == Op.Switch and (construct := structure.headed_by.get(switch.block)):
            breaks = [block for block in construct.merge.predecessors if block is not switch.block]
            if all(structure.around[block] is construct and block.terminator.op == Op.Branch for block in breaks):
                switch.block.tail.remove()
                switch.rewrite(Op.Branch, [switch.args[1]])
                is_opened = True
    if is_opened:
        remove_unreachable(module, function)
    return bool(narrowed) or is_opened


def join_blocks(function: Function) -> None:
    joined = set()
    for block in function.blocks:
        while block not in joined and block.terminator.op == Op.Branch and block.merge is None:
            (following,) = block.successors
            # Its other users would be a merge instruction, or another branch.
            others = [user for user in following.users if user.op != Op.Phi and user is not block.terminator]
            if others or following.continue_target is not None:
                break
            for phi in following.phis():
                phi.move_before(block.terminator)
                forward(phi, phi.args[0])
            block.terminator.remove()
            following.move_tail_to(following.next, block)
            joined.add(following)
    function.blocks = [block for block in function.blocks if block not in joined]
