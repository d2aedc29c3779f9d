"""Replaces a counted loop by a copy of its body for each trip. The passes decide which loops."""

from typing import NamedTuple, cast

from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.spirv import NO_TYPE, Block, Builder, Instruction, Module, Op


class Shape(NamedTuple):
    """A loop that is left only by `test`, which goes to `stay` for `trips` times and then to `leave`."""

    trips: int
    test: Instruction
    stay: Block
    leave: Block


def shape_of(structure: Structure, loop: Construct, test: Instruction, trips: int) -> Shape | None:
    """None if the loop cannot be unrolled."""
    header, exits = loop.header, loop.merge.predecessors
    if len(exits) != 1:
        return None
    if structure.around[test.block] is not loop:
        return None
    if header.terminator.op != Op.Branch and test.block is not header:
        return None
    # Without its loop, a `continue` would be a jump out of a selection.
    continues = loop.continue_target.predecessors if loop.continue_target not in (None, header) else []
    if len(continues) > 1 or any(structure.around[block] is not loop for block in continues):
        return None
    if any(block.terminator.op != Op.Branch and block is not test.block for block in continues):
        return None
    leave = loop.merge if exits[0] is test.block else exits[0]
    stay = cast("Block", test.args[2] if test.args[1] is leave else test.args[1])
    if stay is leave or (test.block is not header and test.block.merge_block not in (None, stay)):
        return None
    return Shape(trips, test, stay, leave)


def unroll_loop(module: Module, blocks: list[Block], shape: Shape) -> list[dict[Instruction, Instruction]]:
    """Returns, for each trip, what stands for each of the loop's blocks and instructions."""
    header, function, inside = blocks[0], blocks[0].function, set(blocks)
    phis = header.phis()
    dropped = {*phis, header.merge, shape.test.block.merge}
    body = [value for block in blocks for value in block if value not in dropped]
    carried = {phi: next(value for value, source in phi.incoming() if source in inside) for phi in phis}
    values = {phi: next(value for value, source in phi.incoming() if source not in inside) for phi in phis}
    starts = [Block(function) for _ in range(shape.trips + 2)]
    trips = []
    copies: dict[Instruction, Instruction] = {}
    for trip in range(shape.trips + 1):
        labels = {block: starts[trip] if block is header else Block(function) for block in blocks}
        function.blocks += labels.values()
        copies = {**values, **{value: value.copy([]) for value in body}}
        copies.update(labels.items())
        for value in body:
            copied, args = copies[value], value.args
            if value is shape.test:
                copied.rewrite(Op.Branch, [])
                args = [shape.stay if trip < shape.trips else shape.leave]
            # A phi names the header as this trip's, and a branch to it starts the next.
            following = copies[header] if value.op == Op.Phi else starts[trip + 1]
            copied.set_args([following if arg is header else copies.get(arg, arg) for arg in args])
            copied.move_before(labels[value.block])
        trips.append(copies)
        values = {phi: copies.get(value, value) for phi, value in carried.items()}
    # Only the unreachable remainder of the last trip leads here.
    Builder(module, starts[-1]).emit(Op.Unreachable, NO_TYPE)
    function.blocks.append(starts[-1])

    old = [value for block in blocks for value in block]
    for value in old:
        value.remove()
    for value in old:
        if value.users:
            value.replace_uses(copies[value])
    for block in blocks:
        for user in list(block.users):
            if user.op == Op.Phi:
                user.replace_arg(block, copies[block])
    # The header stays, since other constructs may end there.
    Builder(module, header).branch(starts[0])
    function.blocks = [block for block in function.blocks if block is header or block not in inside]
    remove_unreachable(module, function)
    return trips
