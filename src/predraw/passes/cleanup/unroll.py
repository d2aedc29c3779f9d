"""Replaces a counted loop by a copy of its body for each trip. The passes decide which loops."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from predraw.analysis.structure import Construct, Structure, structured_order
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.spirv import NO_TYPE, Block, Builder, Instruction, Module, Op
from predraw.spirv.builder import add_phi


class Shape(NamedTuple):
    """A loop that is left only by `test`, which goes to `stay` for `trips` times and then to `leave`."""

    trips: int
    test: Instruction
    stay: Block
    leave: Block
    idle: Mapping[Instruction, Block]
    """Other tests that could leave it and never do, each with where it goes."""
    skips: dict[Block, Block]
    """For each `if (...) continue;` in order, its header and the block that jumps."""

    def target_of(self, branch: Instruction, trip: int) -> Block | None:
        """Where one of the loop's tests goes in a trip. None for any other instruction."""
        if branch is self.test:
            return self.stay if trip < self.trips else self.leave
        return self.idle.get(branch)


def shape_of(
    structure: Structure, loop: Construct, test: Instruction, trips: int, idle: Sequence[Instruction] = ()
) -> Shape | None:
    """None if the loop cannot be unrolled."""
    header, tests = loop.header, [test, *idle]
    sides = {one: side for one in tests if (side := _sides(structure, loop, one))}
    if len(loop.merge.predecessors) != len(tests) or len(sides) != len(tests):
        return None
    if header.terminator.op != Op.Branch and header.terminator not in tests:
        return None
    if (skips := _skips(structure, loop, tests)) is None:
        return None
    if (
        skips
        and structure.index[next(iter(skips))] < structure.index[test.block]
        and not _is_in_continue(structure, test)
    ):
        return None
    return Shape(trips, test, *sides[test], {one: sides[one][0] for one in idle}, skips)


def _sides(structure: Structure, loop: Construct, test: Instruction) -> tuple[Block, Block] | None:
    """Where a test stays in its loop, and where it leaves."""
    if structure.around[test.block] is not loop:
        return None
    exits = [exit for exit in loop.merge.predecessors if exit is test.block or exit.predecessors == [test.block]]
    # A test that follows this one may be an exit of its own.
    exits = [exit for exit in exits if exit is test.block or exit.terminator.op == Op.Branch]
    if len(exits) != 1:
        return None
    leave = loop.merge if exits[0] is test.block else exits[0]
    stay = cast("Block", test.args[2] if test.args[1] is leave else test.args[1])
    if stay is leave or (test.block is not loop.header and test.block.merge_block not in (None, stay)):
        return None
    return stay, leave


def _is_in_continue(structure: Structure, test: Instruction) -> bool:
    loop = structure.around[test.block]
    return bool(loop and loop.continue_target and structure.index[test.block] >= structure.index[loop.continue_target])


def _skips(structure: Structure, loop: Construct, tests: Sequence[Instruction]) -> dict[Block, Block] | None:
    """Without its loop, a `continue` would be a jump out of a selection. None unless each can become an `else`."""
    target = loop.continue_target
    continues = (
        sorted(target.predecessors, key=structure.index.__getitem__) if target is not loop.header and target else []
    )
    if not continues:
        return {}
    *early, last = continues
    if structure.around[last] is not loop or (last.terminator.op != Op.Branch and last.terminator not in tests):
        return None
    if early and (last.terminator.op != Op.Branch or target in structure.merged_at):
        return None
    skips = {}
    for block in early:
        selection = structure.headed_by.get(block) or structure.around[block]
        if selection is None or selection.parent is not loop or selection.breakable is not loop:
            return None
        jump, ends = selection.header.terminator, selection.merge.predecessors
        if selection.header in skips or len(ends) != 1 or jump in tests:
            return None
        if any(one.terminator.op != Op.Branch and one is not selection.header for one in (block, *ends)):
            return None
        skips[selection.header] = block
    return skips


def _remove_skips(module: Module, header: Block, skips: dict[Block, Block]) -> list[Block]:
    """Makes the rest of the trip the `else` of each `continue`. Gives the loop's blocks."""
    function, target = header.function, cast("Block", header.continue_target)
    (last,) = (block for block in target.predecessors if block not in skips.values())
    for selection, jumper in reversed(skips.items()):
        join = Block(function)
        for phi in target.phis():
            joined = add_phi(join, phi.type, [pair for pair in phi.incoming() if pair[1] in (last, jumper)])
            joined.decorations = phi.decorations
            phi.set_incoming([*(pair for pair in phi.incoming() if pair[1] not in (last, jumper)), (joined, join)])
        for block in (last, jumper):
            block.terminator.replace_arg(target, join)
        selection.tail.set_arg(0, join)
        Builder(module, join).branch(target)
        last = join
    function.blocks = order = structured_order(function)
    return order[order.index(header) : order.index(cast("Block", header.merge_block))]


def unroll_loop(module: Module, blocks: list[Block], shape: Shape) -> list[dict[Instruction, Instruction]]:
    """Returns, for each trip, what stands for each of the loop's blocks and instructions."""
    blocks = _remove_skips(module, blocks[0], shape.skips) if shape.skips else blocks
    header, function, inside = blocks[0], blocks[0].function, set(blocks)
    phis = header.phis()
    dropped = {*phis, header.merge, *(test.block.merge for test in (shape.test, *shape.idle))}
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
            if (target := shape.target_of(value, trip)) is not None:
                copied.rewrite(Op.Branch, [])
                args = [target]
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
