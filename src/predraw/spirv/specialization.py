"""Turns a user's values for specialization constants into the bytes that a driver takes."""

import math
from collections.abc import Mapping

from predraw.spirv import Module, Op, Type, bits_to_float, float_to_bits, to_signed
from predraw.spirv.reflection import specialization_constants
from predraw.support.errors import PredrawError


def specialize(
    module: Module, values: Mapping[int | str, bool | int | float]
) -> tuple[dict[int, bytes], tuple[int | str, ...]]:
    """The bytes for each constant's id, and which of the ids and names in `values` the module has.

    The module's defaults change to match, so that its reflection gives the specialized sizes.
    """
    packed: dict[int, bytes] = {}
    matched: dict[int | str, None] = {}
    for constant in specialization_constants(module):
        for key in (constant.id, constant.name or constant.id):
            if key in values:
                try:
                    bits = bits_for(values[key], constant.type)
                except ValueError as error:
                    raise PredrawError(f"the specialization constant {key} {error}") from None
                data = bits.to_bytes(constant.size, "little")
                if packed.setdefault(constant.id, data) != data:
                    raise PredrawError(f"the specialization constant {key} has id {constant.id}, and two values")
                matched[key] = None
                if constant.constant.op == Op.SpecConstant:
                    constant.constant.literals = (bits & 0xFFFFFFFF, bits >> 32)[: len(constant.constant.literals)]
    return packed, tuple(matched)


def bits_for(value: bool | int | float, type: Type) -> int:
    """Raises `ValueError` with the end of a sentence, if the scalar type cannot hold the value."""
    width = type.width
    if type.is_bool:
        kind = "true or false"
        if value in (0, 1):
            return int(value)
    elif type.is_integer:
        low = -(1 << width - 1) if type.is_signed else 0
        kind = f"an integer from {low} to {low + (1 << width) - 1}"
        if isinstance(value, int) and low <= value < low + (1 << width):
            return value & ((1 << width) - 1)
    elif type.is_float and width in (16, 32, 64):
        kind = f"a {width}-bit float"
        if isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 1024):
            bits = float_to_bits(float(value), width)
            if math.isfinite(bits_to_float(bits, width)) == math.isfinite(value):
                return bits
    else:
        kind = "a type that predraw cannot set"
    raise ValueError(f"is {kind}, not {value!r:.40}")


def scalar_name(type: Type) -> str:
    """As in `bool`, `u16` or `f32`."""
    return "bool" if type.is_bool else f"{'f' if type.is_float else 'i' if type.is_signed else 'u'}{type.width}"


def number_of(bits: int, scalar: str) -> bool | int | float:
    """What the bits mean in the type of that name."""
    if scalar == "bool":
        return bool(bits)
    width = int(scalar[1:])
    return bits_to_float(bits, width) if scalar[0] == "f" else to_signed(bits, width) if scalar[0] == "i" else bits
