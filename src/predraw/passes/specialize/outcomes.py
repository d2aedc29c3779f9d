"""The few values that a scalar can take, where a shader computes with `step` and `mix` in place of branches.

    float chosen = mix(-1.0, 0.0, step(depth, u.split) * u.active);     // -1 or 0, if u.active is 1
    color += step(1.0, chosen) * texture(...);                          // so this adds nothing

Each operand is taken on its own, so a set can hold values that never occur. It never lacks one.
"""

from collections.abc import Sequence
from itertools import product
from math import prod

from predraw.semantics import LANEWISE, can_evaluate, is_exact
from predraw.semantics.constant_machine import UNDEFINED, ConstantMachine, is_ordinary
from predraw.semantics.expansion import expand
from predraw.semantics.scalars import constant_value
from predraw.spirv import Instruction, Op, float_to_bits

Outcomes = frozenset[int] | None
"""Bits. None stands for any."""

_MACHINE = ConstantMachine()
_MOST_OUTCOMES, _MOST_COMBINATIONS = 4, 16


def has_lanes(value: Instruction) -> bool:
    """Whether each scalar of the result follows from the same scalar of each operand."""
    is_lanewise = value.op in LANEWISE or (value.op == Op.Bitcast and value.type.width == value.args[0].type.width)
    return is_lanewise and value.type.op != Op.TypeMatrix and bool(value.type.width) and can_evaluate(value)


def lane_result(value: Instruction, operands: Sequence[int]) -> int | None:
    """One scalar of such an instruction, if every device gives the same."""
    types = [arg.type.scalar for arg in value.args]
    # At its ends, `mix` is a choice.
    if not is_exact(value) and not (value.op == Op.GlslFMix and operands[2] in _zero_and_one(value)):
        return None
    scalars = [constant_value(_MACHINE, type, bits) for type, bits in zip(types, operands, strict=True)]
    result = expand(value.op, value.type.scalar, scalars, value.literals)
    is_odd = (scalar.is_float and not is_ordinary(scalar.handle, scalar.width) for scalar in (result, *scalars))
    return None if result.handle == UNDEFINED or any(is_odd) else int(result.handle)


def lane_outcomes(value: Instruction, operands: Sequence[Outcomes]) -> Outcomes:
    if value.op == Op.Select and operands[0] is None:
        return either(operands[1:])
    known = [outcomes for outcomes in operands if outcomes is not None]
    if len(known) < len(operands) or prod(map(len, known)) > _MOST_COMBINATIONS:
        return _zero_and_one(value) if value.op == Op.GlslStep else None
    results = [lane_result(value, combination) for combination in product(*known)]
    return either([None if bits is None else frozenset([bits]) for bits in results])


def either(choices: Sequence[Outcomes]) -> Outcomes:
    known = [outcomes for outcomes in choices if outcomes is not None]
    union = frozenset().union(*known)
    return union if len(known) == len(choices) and len(union) <= _MOST_OUTCOMES else None


def only_index(outcomes: Outcomes, width: int) -> int | None:
    """A negative index reads nothing that is defined, so a shader that can make one must discard what it reads."""
    valid = [bits for bits in outcomes or () if not bits >> width - 1]
    return valid[0] if len(valid) == 1 else None


def _zero_and_one(value: Instruction) -> frozenset[int]:
    return frozenset([0, float_to_bits(1, value.type.width)])
