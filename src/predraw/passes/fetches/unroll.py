"""Unrolls short loops whose counters choose the texels, so that their fetches stand side by side."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from predraw.analysis.convergence import Convergence
from predraw.analysis.liveness import computed_from
from predraw.analysis.loops import count_trips
from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.passes.fetches.finding import FETCHES, obstacle
from predraw.spirv import NO_TYPE, Block, Builder, Instruction, LoopControl, Module, Op

# Mesa's drivers unroll about this much by themselves, so the machine code does not grow.
_MAX_TRIPS = 32
_MAX_INSTRUCTIONS = 2048


class _Shape(NamedTuple):
    """A loop that is left only by `test`, which goes to `stay` for `trips` times and then to `leave`."""

    trips: int
    test: Instruction
    stay: Block
    leave: Block


def loops_to_unroll(convergence: Convergence) -> list[Block]:
    """The headers of loops whose counters feed a fetch that could be shared, inner ones first."""
    structure = convergence.structure
    wanted: set[Block] = set()
    for block in structure.order:
        for fetch in block if structure.loop_of(block) else ():
            if fetch.op in FETCHES and not obstacle(fetch, convergence):
                inputs = computed_from([fetch.args[1]])
                for around in structure.loops_around(block):
                    if inputs.isdisjoint(around.header.phis()):
                        break
                    wanted.add(around.header)
    chosen = []
    sizes = {block: sum(1 for _ in block) for block in structure.order} if wanted else {}
    for header, loop in reversed(structure.headed_by.items()):
        if header in wanted and (shape := _shape(structure, loop)) is not None:
            size = sum(sizes[block] for block in structure.blocks(loop))
            if size * shape.trips <= _MAX_INSTRUCTIONS:
                sizes[header] += size * (shape.trips - 1)
                chosen.append(header)
    return chosen


def _shape(structure: Structure, loop: Construct) -> _Shape | None:
    header, exits = loop.header, loop.merge.predecessors
    count = count_trips(structure, loop)
    if count is None or count.specialized or not 1 <= count.trips <= _MAX_TRIPS or len(exits) != 1:
        return None
    # How a device rounds a float counter is not certain.
    if not count.counter.type.is_integer:
        return None
    test = count.test
    if structure.around[test.block] is not loop:
        return None
    if header.tail.literals[0] & LoopControl.DontUnroll or (header.terminator.op != Op.Branch and test.block != header):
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
    return _Shape(count.trips, test, stay, leave)


def unroll(module: Module, headers: Sequence[Block]) -> dict[Instruction, set[int]]:
    """Unroll loops of one function, inner ones first. Gives each new fetch's loops, as places in `headers`."""
    origins: dict[Instruction, set[int]] = {}
    for place, header in enumerate(headers):
        structure = Structure(header.function)
        loop = structure.headed_by.get(header)
        if loop is not None and (shape := _shape(structure, loop)) is not None:
            for fetch, copied in _unroll(module, structure.blocks(loop), shape):
                origins[copied] = origins.get(fetch, set()) | {place}
    return origins


def _unroll(module: Module, blocks: list[Block], shape: _Shape) -> list[tuple[Instruction, Instruction]]:
    """Returns each fetch with each of its copies."""
    header, function, inside = blocks[0], blocks[0].function, set(blocks)
    phis = header.phis()
    dropped = {*phis, header.merge, shape.test.block.merge}
    body = [value for block in blocks for value in block if value not in dropped]
    carried = {phi: next(value for value, source in phi.incoming() if source in inside) for phi in phis}
    values = {phi: next(value for value, source in phi.incoming() if source not in inside) for phi in phis}
    starts = [Block(function) for _ in range(shape.trips + 2)]
    fetches = []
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
        fetches += [(value, copies[value]) for value in body if value.op in FETCHES]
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
    return fetches
