"""The scalars that steer a shader: those of its push constants, its buffers' headers and its specialization.

The search sets each of them on its own. The constants that the shader compares a knob with are its `hints`.
"""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from predraw.spirv import Instruction, Op, bits_to_float, constant_bits, op_name, to_signed
from predraw.spirv.interface import Place
from predraw.spirv.ir import ACCESS_CHAINS
from predraw.spirv.reflection import SpecializationConstant
from predraw.verifier.fields import dtype_of
from predraw.verifier.inputs.resources import Resource

Number = int | float
_MAX_SCALARS_IN_FIELD = 16
_MAX_KNOBS = 512
_MAX_HINT = 4096
_BLOCKS = ("uniform-buffer", "storage-buffer", "push-constants")
_COMPARING = ("Equal", "Than", "BitwiseAnd", "Step")
_PASSING = (Op.Load, Op.Bitcast, Op.CompositeExtract, Op.Phi, Op.Select, Op.ConvertFToS, Op.CopyObject, *ACCESS_CHAINS)

INTEGER_POOLS: tuple[tuple[int, ...], ...] = (
    (1, 2, 3, 4),
    (2, 3, 4, 5, 6, 7, 8),
    (0, 1, 1, 2),
    (1, 2, 4, 8, 16, 32, 64),
    (1, 1, 1, 32, 64, 256, 512),
    (4, 8, 12, 16),
    (256, 512, 1024),
    (3, 7, 13, 33, 70, 100),
)
"""Integers are often sizes, which must suit one another. So a new input set draws all of them from one pool."""


class Knob(NamedTuple):
    place: Place | None
    """None for a specialization constant."""
    offset: int
    """The byte offset in the buffer, or the specialization constant's id."""
    dtype: str
    """`?` for a boolean."""
    hints: tuple[Number, ...]
    default: Number | None = None
    component: int = 0
    """Its place in a vector."""

    def draw(self, rng: random.Random, pool: tuple[int, ...], floats: str, hints: "Hints") -> Number:
        if self.dtype == "?":
            return rng.randrange(2)
        is_float = self.dtype[0] == "f"
        general = hints.floats if is_float else hints.integers
        if (self.hints and rng.random() < 0.5) or (general and rng.random() < 0.05):
            hint = rng.choice(self.hints or general)
            if is_float:
                return hint if rng.random() < 0.4 else hint + rng.uniform(-1, 1) * max(abs(hint), 0.5)
            return max(int(hint) + rng.choice((0, 0, 0, 0, 1, -1)), -_MAX_HINT if self.dtype[0] == "i" else 0)
        return _random_float(rng, floats) if is_float else rng.choice(pool)


class Hints(NamedTuple):
    """All the constants that a shader compares anything with."""

    integers: tuple[Number, ...]
    floats: tuple[Number, ...]


def general_hints(instructions: Iterable[Instruction]) -> Hints:
    numbers = dict.fromkeys((type(number), number) for instruction in instructions for number in _compared(instruction))
    return Hints(*(tuple(number for kind, number in numbers if kind is wanted) for wanted in (int, float)))


def buffer_knobs(resources: Mapping[Place, Resource], variables: Mapping[Place, list[Instruction]]) -> list[Knob]:
    """A knob for each scalar, outside matrices and long arrays, of the members that the shader reads."""
    knobs = []
    for place, resource in resources.items():
        if resource.given is not None or resource.length > 1 or resource.kind not in _BLOCKS:
            continue
        uses = [user for variable in variables.get(place, ()) for user in variable.users]
        for field in resource.fields:
            own = [use for use in uses if len(use.args) < 2 or use.args[1].integer in (field.member, None)]
            if (
                own
                and not field.pointer
                and not (field.is_open or field.is_matrix or math.prod(field.shape) > _MAX_SCALARS_IN_FIELD)
            ):
                hints = _hints(own)
                for index in itertools.product(*map(range, field.shape)):
                    offset = field.offset + sum(at * stride for at, stride in zip(index, field.strides, strict=True))
                    knobs.append(Knob(place, offset, field.dtype, hints, component=index[-1] if index else 0))
    return knobs[:_MAX_KNOBS]


def specialization_knob(constants: list[SpecializationConstant]) -> Knob:
    """One knob for all the constants that share an id."""
    first = constants[0]
    hints = _hints([constant.constant for constant in constants])
    return Knob(None, first.id, "?" if first.type.is_bool else dtype_of(first.type), hints, default_of(first))


def default_of(constant: SpecializationConstant) -> Number:
    return _number(constant.constant, constant.default)


def _hints(values: list[Instruction]) -> tuple[Number, ...]:
    """The constants that these values are compared with, directly or after passing through a variable."""
    seen, pending, found = set(values), list(values), dict[Number, None]()
    while pending and len(seen) < 256:
        value = pending.pop()
        for user in value.users:
            found |= dict.fromkeys(_compared(user))
            is_copied = user.op == Op.Store and user.args[1] is value and user.args[0].op == Op.Variable
            onward = user.args[0] if is_copied else user if user.op in _PASSING else None
            if onward is not None and onward not in seen:
                seen.add(onward)
                pending.append(onward)
    return tuple(found)


def _compared(instruction: Instruction) -> Iterator[Number]:
    op = instruction.literals[0] if instruction.op == Op.SpecConstantOp else instruction.op
    numbers: list[Number] = []
    if op == Op.Switch:
        numbers += (to_signed(word, 32) for word in instruction.literals)
    elif any(word in op_name(op) for word in _COMPARING):
        numbers += (
            _number(arg, bits)
            for arg in instruction.args
            if arg.op == Op.Constant and isinstance(bits := constant_bits(arg), int)
        )
    return (number for number in numbers if abs(number) <= _MAX_HINT)


def _number(constant: Instruction, bits: int) -> Number:
    type = constant.type
    if type.is_float:
        return bits_to_float(bits, type.width)
    return to_signed(bits, type.width) if type.is_signed else bits


def _random_float(rng: random.Random, kind: str) -> float:
    if kind == "signed":
        return rng.uniform(-1.5, 1.5)
    if kind == "several":
        return rng.uniform(0, 6) if rng.random() < 0.6 else rng.random()
    if kind == "wide":
        return 10 ** rng.uniform(-2, 2)
    if kind == "edges" and rng.random() < 0.4:
        return rng.choice((0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 2.0))
    return rng.uniform(0.02, 1)
