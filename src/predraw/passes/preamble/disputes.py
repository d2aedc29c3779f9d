"""Finds what the preamble must not decide, because the shader could decide it the other way.

An inexact value that cannot be stored, such as one that changes in a loop, may be computed on both sides. That does no
harm to a sum of smooth weights. But after a comparison or a `fract`, the two sides would differ by more than rounding.
"""

from collections.abc import Callable, Iterable

from predraw.analysis.uniformity import INEXACT, Mobility, Uniformity
from predraw.spirv import NO_BLOCK, Instruction, Op

_JUMPS = frozenset(
    {
        Op.GlslFloor, Op.GlslCeil, Op.GlslTrunc, Op.GlslRound, Op.GlslRoundEven, Op.GlslFract, Op.FMod, Op.FRem,
        Op.GlslStep, Op.GlslFSign, Op.GlslFaceForward,
    }
)  # fmt: skip


def disputed_values(
    uniformity: Uniformity, mobility: Mobility, stored: set[Instruction], needed: Iterable[Instruction]
) -> set[Instruction]:
    """The preamble's values that can jump with an inexact one which the shader computes too, for its `needed` ones."""
    states = uniformity.states

    def inexact(values: Iterable[Instruction]) -> list[Instruction]:
        return [value for value in values if states.get(value, 0) & INEXACT and value.block is not NO_BLOCK]

    in_preamble = _closure(inexact(stored), lambda value: inexact(uniformity.inputs(value)))
    in_shader = _closure(inexact(needed), lambda value: () if value in stored else inexact(uniformity.inputs(value)))
    shared = [value for value in in_preamble & in_shader - stored if (mobility(value) or 0) & INEXACT]
    # What is stored for each trip is computed apart from the loop that the preamble runs for a sum.
    if series := [value for value in in_shader & stored if not uniformity.is_per_draw(value)]:
        sums = inexact(filter(uniformity.is_per_draw, stored))
        shared += _closure(sums, lambda value: inexact(uniformity.inputs(value))).intersection(series)
    if not shared:
        return set()
    users: dict[Instruction, list[Instruction]] = {value: [] for value in in_preamble}
    for value in in_preamble:
        for operand in inexact(uniformity.inputs(value)):
            users[operand].append(value)
    swayed = _closure(shared, users.__getitem__)
    return _closure((value for value in swayed if can_jump(value)), users.__getitem__)


def can_jump(value: Instruction) -> bool:
    """Whether the least change in a float operand can change the result by much."""
    return value.op in _JUMPS or not value.type.is_float


def _closure(starts: Iterable[Instruction], follow: Callable[[Instruction], Iterable[Instruction]]) -> set[Instruction]:
    found: set[Instruction] = set()
    pending = list(starts)
    while pending:
        if (value := pending.pop()) not in found:
            found.add(value)
            pending += follow(value)
    return found
