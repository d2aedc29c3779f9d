"""Unrolls short loops whose counters choose the texels, so that their fetches stand side by side."""

from collections.abc import Sequence

from predraw.analysis.convergence import Convergence
from predraw.analysis.liveness import computed_from
from predraw.analysis.loops import count_trips
from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup.unroll import Shape, shape_of, unroll_loop
from predraw.passes.fetches.finding import FETCHES, obstacle
from predraw.spirv import Block, Instruction, LoopControl, Module

# Mesa's drivers unroll about this much by themselves, so the machine code does not grow.
_MAX_TRIPS = 32
_MAX_INSTRUCTIONS = 2048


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


def _shape(structure: Structure, loop: Construct) -> Shape | None:
    count = count_trips(structure, loop)
    if count is None or count.specialized or not 1 <= count.trips <= _MAX_TRIPS:
        return None
    # How a device rounds a float counter is not certain.
    if not count.counter.type.is_integer or loop.header.tail.literals[0] & LoopControl.DontUnroll:
        return None
    return shape_of(structure, loop, count.test, count.trips)


def unroll(module: Module, headers: Sequence[Block]) -> dict[Instruction, set[int]]:
    """Unroll loops of one function, inner ones first. Gives each new fetch's loops, as places in `headers`."""
    origins: dict[Instruction, set[int]] = {}
    for place, header in enumerate(headers):
        structure = Structure(header.function)
        loop = structure.headed_by.get(header)
        if loop is not None and (shape := _shape(structure, loop)) is not None:
            blocks = structure.blocks(loop)
            fetches = [value for block in blocks for value in block if value.op in FETCHES]
            for copies in unroll_loop(module, blocks, shape):
                origins.update((copies[fetch], origins.get(fetch, set()) | {place}) for fetch in fetches)
    return origins
