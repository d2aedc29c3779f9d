"""Widens bfloat16 and 8-bit floats with integer operations, so that no evaluator needs to know their formats."""

from typing import NamedTuple

from predraw.semantics.queries import BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2
from predraw.spirv import Builder, Instruction, Op, Type

_INFINITY = 0x7F800000
_MANTISSA_BITS, _BIAS = 23, 127


class _Float8(NamedTuple):
    mantissa_bits: int
    bias: int
    first_special: int
    """The least bits, without the sign, that are no finite number."""


_FLOAT8: dict[tuple[int, ...], _Float8] = {FLOAT8_E4M3: _Float8(3, 7, 0x7F), FLOAT8_E5M2: _Float8(2, 15, 0x7C)}


def widen(builder: Builder, value: Instruction, type: Type) -> Instruction:
    """What `OpFConvert` to a wider IEEE type gives."""
    module, single = builder.module, builder.module.float_type()
    lanes = []
    for part in builder.parts(value):
        # Filling a word with copies needs no narrow integer type.
        word = builder.bitcast(builder.splat(part, 32 // part.type.width), module.int_type())
        is_brain = part.type.literals == BFLOAT16
        bits = builder.binary(Op.ShiftLeftLogical, word, 16) if is_brain else _from_byte(builder, word, part.type)
        lanes.append(builder.bitcast(bits, single))
    singles = builder.construct(module.vector_type(single, len(lanes)), lanes)
    return singles if singles.type is type else builder.emit(Op.FConvert, type, singles)


def _from_byte(builder: Builder, word: Instruction, type: Type) -> Instruction:
    """The bits of the 32-bit float. `word` has the byte in each of its four places."""
    mantissa_bits, bias, first_special = _FLOAT8[type.literals]
    binary, single = builder.binary, builder.module.float_type()
    size = binary(Op.BitwiseAnd, word, 0x7F)
    aligned = binary(Op.ShiftLeftLogical, size, _MANTISSA_BITS - mantissa_bits)
    normal = binary(Op.IAdd, aligned, _BIAS - bias << _MANTISSA_BITS)
    step = builder.module.float_constant(single, 2.0 ** (1 - bias - mantissa_bits))
    denormal = builder.bitcast(binary(Op.FMul, builder.emit(Op.ConvertUToF, single, size), step), word.type)
    finite = builder.select(builder.compare(Op.ULessThan, size, 1 << mantissa_bits), denormal, normal)
    is_finite = builder.compare(Op.ULessThan, size, first_special)
    magnitude = builder.select(is_finite, finite, binary(Op.BitwiseOr, aligned, _INFINITY))
    return binary(Op.BitwiseOr, magnitude, binary(Op.BitwiseAnd, word, 1 << 31))
