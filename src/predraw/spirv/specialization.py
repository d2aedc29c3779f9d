"""Turns a user's values for specialization constants into the bytes that a driver takes."""

import math
from collections.abc import Mapping

from predraw.spirv import Module, Op, bits_to_float, float_to_bits
from predraw.spirv.reflection import SpecializationConstant, specialization_constants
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
                bits = _bits(constant, key, values[key])
                data = bits.to_bytes(constant.size, "little")
                if packed.setdefault(constant.id, data) != data:
                    raise PredrawError(f"the specialization constant {key} has id {constant.id}, and two values")
                matched[key] = None
                if constant.constant.op == Op.SpecConstant:
                    constant.constant.literals = (bits & 0xFFFFFFFF, bits >> 32)[: len(constant.constant.literals)]
    return packed, tuple(matched)


def _bits(constant: SpecializationConstant, key: int | str, value: bool | int | float) -> int:
    type, width = constant.type, constant.type.width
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
    raise PredrawError(f"the specialization constant {key} is {kind}, not {value!r:.40}")
