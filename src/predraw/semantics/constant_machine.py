"""The primitives on Python integers, for folding. It has only those that exact operations use."""

import math
import operator
from collections.abc import Callable

from predraw.semantics.scalars import MANTISSA_BITS, Scalar
from predraw.spirv import bits_to_float, float_to_bits

UNDEFINED = -1
"""The handle of a value on which devices may disagree. Any other handle is the value's bits."""

_ON_BITS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "udiv": operator.floordiv,
    "urem": operator.mod,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "uresize": int,
    "eq": operator.eq,
    "ult": operator.lt,
}
_FROM_FLOATS: dict[str, Callable[..., int]] = {"feq": operator.eq, "flt": operator.lt, "fle": operator.le, "fix": int}
# A double has over twice the digits of a narrower float, so rounding a sum or a product twice does no harm.
_ON_FLOATS: dict[str, Callable[..., float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fresize": float,
    "ldexp": lambda x, exponent: math.ldexp(x, int(exponent)),
    "trunc": lambda x: math.copysign(math.trunc(x), x),
    "floor": lambda x: math.copysign(math.floor(x), x),
    "ceil": lambda x: math.copysign(math.ceil(x), x),
    "rint": lambda x: math.copysign(round(x), x),
}


def is_ordinary(bits: int, width: int) -> bool:
    """Whether a float is zero or normal. Devices treat the rest in different ways."""
    sign, smallest = 1 << (width - 1), 1 << MANTISSA_BITS[width]
    size = bits & (sign - 1)
    return size == 0 or smallest <= size < sign - smallest


class ConstantMachine:
    """Computes at once. An undefined value spreads to all that uses it, but for a select that passes it over."""

    def constant(self, bits: int, width: int) -> int:
        return bits

    def restrict(self, value: Scalar, is_defined: Callable[[], Scalar]) -> int:
        return value.handle if is_defined().handle == 1 else UNDEFINED

    def apply(self, primitive: str, width: int, operands: tuple[Scalar, ...]) -> int:
        bits = [operand.handle for operand in operands]
        if primitive == "select" and bits[0] != UNDEFINED:
            return bits[1] if bits[0] else bits[2]
        if UNDEFINED in bits or (primitive in ("shl", "shr") and bits[1] >= width):
            return UNDEFINED
        try:
            if primitive in _ON_BITS:
                return _ON_BITS[primitive](*bits) & ((1 << width) - 1)
            return _float_primitive(primitive, width, operands)
        except (ZeroDivisionError, OverflowError):
            return UNDEFINED


def _float_primitive(primitive: str, width: int, operands: tuple[Scalar, ...]) -> int:
    if primitive == "from_unsigned":
        whole = operands[0].handle
        return float_to_bits(float(whole), width) if width == 64 or float(whole) == whole else UNDEFINED
    numbers = [bits_to_float(operand.handle, operand.width) for operand in operands]
    if primitive in _FROM_FLOATS:
        return int(_FROM_FLOATS[primitive](*numbers))
    if not all(is_ordinary(operand.handle, operand.width) for operand in operands):
        return UNDEFINED
    return float_to_bits(_ON_FLOATS[primitive](*numbers), width)
