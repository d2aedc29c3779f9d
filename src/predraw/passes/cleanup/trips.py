"""Counts a loop's trips by running what decides them, which takes any exact arithmetic on integer counters."""

from collections.abc import Callable, Iterator

from predraw.analysis.loops import MAX_COUNTED_TRIPS, exit_tests
from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup.unroll import Shape, shape_of
from predraw.semantics import can_evaluate, can_hold, is_exact
from predraw.semantics.constant_machine import UNDEFINED, ConstantMachine, is_ordinary
from predraw.semantics.expansion import expand
from predraw.semantics.scalars import Value, constant_value, flatten
from predraw.spirv import Bits, Instruction, constant_bits
from predraw.support.graphs import reachable

BitsOf = Callable[[Instruction], "Bits | None"]
"""Gives the bits of a value that no trip changes, if they are known."""

_MACHINE = ConstantMachine()


def run_loop(structure: Structure, loop: Construct, bits_of: BitsOf = constant_bits) -> tuple[int | None, Shape | None]:
    """The most trips, and the shape if the loop can be unrolled."""
    runs = {test: _exits(structure, loop, test.args[0], leaves, bits_of) for test, leaves in exit_tests(loop)}
    for trips in range(MAX_COUNTED_TRIPS + 1):
        outcomes = {test: next(run, None) for test, run in runs.items()}
        runs = {test: run for test, run in runs.items() if outcomes[test] is False}
        if leaving := [test for test, leaves in outcomes.items() if leaves]:
            return trips, shape_of(structure, loop, leaving[0], trips, list(runs))
        if not runs:
            return None, None
    # An exit that is only there to stop an endless loop says nothing of the count.
    return MAX_COUNTED_TRIPS + 1 if len(runs) == len(loop.merge.predecessors) else None, None


def _exits(
    structure: Structure, loop: Construct, condition: Instruction, leaves_if: bool, bits_of: BitsOf
) -> Iterator[bool]:
    """For each trip, whether a test leaves the loop, for as long as that is certain."""
    counters = loop.header.phis()
    starts, updates = (
        {phi: value for phi in counters for value, source in phi.incoming() if structure.contains(loop, source) == side}
        for side in (False, True)
    )

    def operands(value: Instruction) -> list[Instruction]:
        return [updates[value]] if value in updates else value.args if structure.contains(loop, value.block) else []

    involved = reachable([condition], operands)
    changing = reachable(filter(involved.__contains__, counters), lambda value: [*involved.keys() & value.users])
    carried = [phi for phi in counters if phi in changing]
    steps = [value for block in structure.blocks(loop) for value in block if value in changing and value not in starts]
    # How a device rounds a float counter is not certain.
    if not all(phi.type.is_integer or phi.type.is_bool for phi in carried) or any(len(p.args) != 4 for p in carried):
        return
    if not all(is_exact(step) and can_evaluate(step) for step in steps):
        return
    fixed = [condition, *(arg for step in steps for arg in step.args), *(updates[phi] for phi in carried)]
    given = {value: value for value in fixed if value not in changing} | {phi: starts[phi] for phi in carried}
    values: dict[Instruction, Value] = {}
    for value, source in given.items():
        if not can_hold(source.type) or (bits := bits_of(source)) is None:
            return
        values[value] = constant_value(_MACHINE, source.type, bits)
    while True:
        for step in steps:
            operands_now = [values[arg] for arg in step.args]
            values[step] = expand(step.op, step.type, operands_now, step.literals)
            if not _is_certain([values[step], *operands_now]):
                return
        yield values[condition].handle == leaves_if
        values |= {phi: values[updates[phi]] for phi in carried}


def _is_certain(value: Value) -> bool:
    return all(
        scalar.handle != UNDEFINED and (not scalar.is_float or is_ordinary(scalar.handle, scalar.width))
        for scalar in flatten(value)
    )
