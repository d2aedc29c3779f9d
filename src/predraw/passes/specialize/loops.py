"""Decides which counted loops to unroll."""

from collections.abc import Container

from predraw.analysis.liveness import computed_from
from predraw.analysis.memory import path_of
from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup.unroll import Shape
from predraw.passes.settings import Settings
from predraw.passes.specialize.memory import KnownMemory, locate
from predraw.semantics import work
from predraw.spirv import Instruction, LoopControl, Op


def pays_to_unroll(
    structure: Structure,
    loop: Construct,
    shape: Shape,
    settings: Settings,
    memory: KnownMemory,
    frozen: Container[Instruction],
    *,
    is_newly_counted: bool,
) -> bool:
    """The driver would unroll a small loop anyway. A larger one must show more known values in return."""
    body = [value for block in structure.blocks(loop) for value in block]
    if any(value in frozen for value in body):
        return False
    reads_known = any(_indexes_known_array(value, loop, memory) for value in body if value.op == Op.Load)
    if not reads_known and not is_newly_counted:
        return False
    if shape.trips <= 1:
        return True
    limits = settings.target.tables
    if settings.prefer == "size" or loop.header.tail.literals[0] & LoopControl.DontUnroll:
        return False
    size = max(sum(count for value in body for _, count in work(value)), len(body) / 4)
    limit = max(limits.unroll_size, settings.target.specialize.unroll_size if reads_known else 0)
    return shape.trips <= limits.unroll_trips and shape.trips * size <= limit


def _indexes_known_array(load: Instruction, loop: Construct, memory: KnownMemory) -> bool:
    found = locate(load)
    if found is None or found[1] or not memory.knows_any_of(found[0]):
        return False
    return not computed_from(path_of(load.args[0])).isdisjoint(loop.header.phis())
