"""Counts the trips of loops with the known values, and decides which to unroll."""

from collections.abc import Callable, Container

from predraw.analysis.liveness import computed_from
from predraw.analysis.loops import MAX_COUNTED_TRIPS, exit_tests
from predraw.analysis.memory import path_of
from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup.unroll import Shape, shape_of
from predraw.passes.settings import Settings
from predraw.passes.specialize.memory import KnownMemory, locate
from predraw.passes.specialize.outcomes import has_lanes, lane_result
from predraw.semantics import work
from predraw.spirv import Instruction, LoopControl, Op
from predraw.support.graphs import reachable


def run_loop(
    structure: Structure, loop: Construct, number_of: Callable[[Instruction], int | None]
) -> tuple[int | None, Shape | None]:
    """The most trips, found by running what decides them, and the shape if the loop can be unrolled.

    `number_of` gives the bits of a scalar that no trip changes.
    """
    runs = ((_run_test(structure, loop, test.args[0], leaves, number_of), test) for test, leaves in exit_tests(loop))
    counts = [(trips, test) for trips, test in runs if trips is not None]
    if not counts:
        return None, None
    trips, test = min(counts, key=lambda count: count[0])
    return trips, shape_of(structure, loop, test, trips) if trips <= MAX_COUNTED_TRIPS else None


def _run_test(
    structure: Structure,
    loop: Construct,
    condition: Instruction,
    leaves_if: bool,
    number_of: Callable[[Instruction], int | None],
) -> int | None:
    counters = loop.header.phis()
    starts, updates = (
        {phi: value for phi in counters for value, source in phi.incoming() if structure.contains(loop, source) == side}
        for side in (False, True)
    )

    def operands(value: Instruction) -> list[Instruction]:
        return [updates[value]] if value in updates else value.args if structure.contains(loop, value.block) else []

    involved = reachable([condition], operands)
    changing = reachable(filter(involved.__contains__, counters), lambda value: [*involved.keys() & value.users])
    steps = [value for block in structure.blocks(loop) for value in block if value in changing and value not in starts]
    # How a device rounds a float counter is not certain.
    if not all(
        phi.type.is_scalar and not phi.type.is_float and len(phi.args) == 4 for phi in counters if phi in changing
    ):
        return None
    if not all(step.type.is_scalar and has_lanes(step) for step in steps):
        return None
    carried = [phi for phi in counters if phi in changing]
    fixed = [condition, *(arg for step in steps for arg in step.args), *(updates[phi] for phi in carried)]
    given = {value: value for value in fixed if value not in changing} | {phi: starts[phi] for phi in carried}
    bits: dict[Instruction, int] = {}
    for value, source in given.items():
        if not source.type.is_scalar or (number := number_of(source)) is None:
            return None
        bits[value] = number
    for trips in range(MAX_COUNTED_TRIPS + 1):
        for step in steps:
            if (number := lane_result(step, [bits[arg] for arg in step.args])) is None:
                return None
            bits[step] = number
        if bits[condition] == leaves_if:
            return trips
        bits |= {phi: bits[updates[phi]] for phi in carried}
    return MAX_COUNTED_TRIPS + 1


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
