"""Constants as bit patterns, which keep -0.0, NaN payloads and denormals exactly."""

import math
import struct
from typing import TypeAlias

from predraw.spirv.enums import Op
from predraw.spirv.ir import Instruction, Type

Bits: TypeAlias = "int | tuple[Bits, ...]"
"""A scalar's bits, unsigned (a boolean is 0 or 1), or a tuple with each part of a composite."""

MAX_CONSTANT_SCALARS = 1 << 20
_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def constant_bits(value: Instruction) -> "Bits | None":
    """A constant's bits. None for anything else, if specialization decides any part, or past the size limit."""
    if value.op == Op.ConstantComposite or value.op == Op.ConstantNull:
        count = scalar_count(value.type)
        if count is None or count > MAX_CONSTANT_SCALARS:
            return None
    return _bits(value)


def default_bits(value: Instruction) -> int | None:
    """An integer constant's value, or the bits of a specialization constant's default. None for an expression."""
    if value.op == Op.SpecConstant:
        return _scalar_bits(value)
    if value.op in (Op.SpecConstantTrue, Op.SpecConstantFalse):
        return int(value.op == Op.SpecConstantTrue)
    return value.integer


def scalar_count(type: Type) -> int | None:
    """How many scalars a type holds. None if that is unknown, or if it holds anything else."""
    if type.op == Op.TypeStruct:
        counts = {member: scalar_count(member) for member in dict.fromkeys(type.members)}
        return None if None in counts.values() else sum(counts[member] or 0 for member in type.members)
    if type.op == Op.TypeArray:
        length, per_element = type.length, scalar_count(type.element)
        return None if length is None or per_element is None else length * per_element
    return type.components if type.width else None


def to_signed(bits: int, width: int) -> int:
    """Read bits as two's complement."""
    return bits - (1 << width) if bits >> (width - 1) & 1 else bits


def bits_to_float(bits: int, width: int) -> float:
    value: float = struct.unpack(_FLOAT_FORMATS[width], bits.to_bytes(width // 8, "little"))[0]
    return value


def float_to_bits(value: float, width: int) -> int:
    """Round to nearest even, and overflow to infinity."""
    try:
        return int.from_bytes(struct.pack(_FLOAT_FORMATS[width], value), "little")
    except OverflowError:
        return float_to_bits(math.copysign(math.inf, value), width)


def _bits(value: Instruction) -> "Bits | None":
    op = value.op
    if op == Op.Constant:
        return _scalar_bits(value)
    if op == Op.ConstantComposite:
        parts = []
        for arg in value.args:
            if (part := _bits(arg)) is None:
                return None
            parts.append(part)
        return tuple(parts)
    if op == Op.ConstantTrue or op == Op.ConstantFalse:
        return int(op == Op.ConstantTrue)
    return _zero(value.type) if op == Op.ConstantNull else None


def _scalar_bits(value: Instruction) -> int:
    words = value.literals
    return words[0] | words[1] << 32 if len(words) > 1 else words[0] & ((1 << value.type.literals[0]) - 1)


def _zero(type: Type) -> "Bits":
    if type.op == Op.TypeStruct:
        return tuple(map(_zero, type.members))
    return 0 if type.is_scalar else (_zero(type.element),) * (type.length or 0)
