"""Finds what the preamble must not decide, because the shader could decide it the other way.

An inexact value that cannot be stored, such as one that changes in a loop, may be computed on both sides. That does no
harm to a sum of smooth weights. But after a comparison or a `fract`, the two sides would differ by more than rounding.
"""

from collections.abc import Collection, Iterable

from predraw.analysis.uniformity import INEXACT, Mobility, Uniformity
from predraw.semantics import can_jump
from predraw.spirv import NO_BLOCK, Instruction
from predraw.support.graphs import reachable


def rounding_hazards(
    uniformity: Uniformity, mobility: Mobility, stored: set[Instruction], needed: Iterable[Instruction]
) -> Collection[Instruction]:
    """The preamble's values that can jump with an inexact one which the shader computes too, for its `needed` ones."""
    states = uniformity.states

    def inexact(values: Iterable[Instruction]) -> list[Instruction]:
        return [value for value in values if states.get(value, 0) & INEXACT and value.block is not NO_BLOCK]

    def operands(value: Instruction) -> list[Instruction]:
        return inexact(uniformity.inputs(value))

    in_preamble = reachable(inexact(stored), operands).keys()
    in_shader = reachable(inexact(needed), lambda value: () if value in stored else operands(value)).keys()
    shared = [value for value in in_preamble & in_shader - stored if (mobility(value) or 0) & INEXACT]
    # A value that is stored for each trip is computed a second time if the preamble also runs its loop, for a sum.
    if series := [value for value in in_shader & stored if not uniformity.is_per_draw(value)]:
        shared += reachable(inexact(filter(uniformity.is_per_draw, stored)), operands).keys() & series
    if not shared:
        return ()
    users: dict[Instruction, list[Instruction]] = {value: [] for value in in_preamble}
    for value in in_preamble:
        for operand in operands(value):
            users[operand].append(value)
    dependents = reachable(shared, users.__getitem__)
    return reachable(filter(can_jump, dependents), users.__getitem__)
