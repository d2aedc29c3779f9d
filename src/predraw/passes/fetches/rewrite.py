"""Emits each chunk's fetch, and turns each of the old fetches into a read from its lane.

The broadcasts stand where the old fetches did, so that only the one combined texel stays alive in between.
"""

from predraw.analysis.liveness import used_components
from predraw.passes.fetches.coordinates import for_lane
from predraw.passes.fetches.finding import Chunk, Fetch
from predraw.passes.fetches.lanes import Lanes
from predraw.spirv import Block, Builder, Instruction, Module
from predraw.spirv.builder import add_phi


def rewrite(module: Module, lanes: Lanes, chunks: list[Chunk]) -> None:
    """`chunks` must be in the order of their first fetches."""
    moved: set[Instruction] = set()
    combined = []
    for chunk in chunks:
        anchor = chunk.fetches[0].instruction
        for value in chunk.early:
            # What an earlier chunk moved is already early enough.
            if value not in moved:
                value.move_before(anchor)
                moved.add(value)
        builder = Builder(module, anchor)
        combined.append((_fetch_all(builder, lanes, chunk), lanes.guard(builder, len(chunk.coordinates))))
    # Only now, because one chunk's coordinates may be another's texels.
    for chunk, (texel, guard) in zip(chunks, combined, strict=True):
        order = chunk.lanes()
        for fetch in chunk.fetches:
            _replace(module, lanes, fetch, texel, order.index(fetch.coordinate), guard)


def _fetch_all(builder: Builder, lanes: Lanes, chunk: Chunk) -> Instruction:
    first = chunk.fetches[0]
    image, coordinate = first.instruction.args[:2]
    lane = lanes.index(builder, len(chunk.coordinates))
    axes = [for_lane(builder, sums, lane) for sums in zip(*chunk.lanes(), strict=True)]
    coordinate = builder.construct(coordinate.type, [builder.bitcast(axis, coordinate.type.scalar) for axis in axes])
    literals = (first.mask,) if first.mask else ()
    texel = builder.emit(
        first.instruction.op, first.instruction.type, image, coordinate, *first.operands, literals=literals
    )
    texel.decorations = first.instruction.decorations
    return texel


def _replace(
    module: Module, lanes: Lanes, fetch: Fetch, texel: Instruction, lane: int, guard: Instruction | None
) -> None:
    old = fetch.instruction

    def read_from_lane(builder: Builder) -> Instruction:
        parts = builder.parts(texel)
        values = [module.constant(old.type.scalar, 0)] * len(parts)
        for at in sorted(used_components(old)):
            values[at] = lanes.read(builder, parts[at], lane)
        return builder.construct(old.type, values)

    if guard is None:
        old.replace(read_from_lane(Builder(module, old)))
        return
    head, function = old.block, old.block.function
    shared, alone, tail = Block(function), Block(function), Block(function)
    place = function.blocks.index(head) + 1
    function.blocks[place:place] = [shared, alone, tail]
    head.move_tail_to(old.next, tail)
    old.move_before(alone)
    Builder(module, alone).branch(tail)
    builder = Builder(module, shared)
    builder.line = old.line
    value = read_from_lane(builder)
    builder.branch(tail)
    Builder(module, head).branch_if(guard, shared, alone, merge=tail)
    phi = add_phi(tail, old.type)
    phi.decorations = old.decorations
    old.replace_uses(phi)
    phi.set_incoming([(value, shared), (old, alone)])
