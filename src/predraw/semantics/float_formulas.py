"""The float operations of the table, for one scalar. Each step of a formula is rounded to the operands' type."""

import math

from predraw.semantics.integer_formulas import is_negative, magnitude, signed_clamp, signed_less, sresize
from predraw.semantics.scalars import MANTISSA_BITS, Scalar


def _bias(x: Scalar) -> int:
    return (1 << (x.width - MANTISSA_BITS[x.width] - 2)) - 1


def _infinity_bits(x: Scalar) -> int:
    return x.sign_bit - (1 << MANTISSA_BITS[x.width])


def _with_sign_of(model: Scalar, value: Scalar) -> Scalar:
    return (absolute(value).bits | (model.bits & model.sign_bit)).as_float


def absolute(x: Scalar) -> Scalar:
    return (x.bits & (x.sign_bit - 1)).as_float


def is_nan(x: Scalar) -> Scalar:
    return absolute(x).bits > _infinity_bits(x)


def is_infinite(x: Scalar) -> Scalar:
    return absolute(x).bits.equals(_infinity_bits(x))


def less_or_greater(x: Scalar, y: Scalar) -> Scalar:
    return (x < y) | (y < x)


def from_unsigned(x: Scalar, width: int) -> Scalar:
    return x.convert("from_unsigned", width, is_float=True)


def from_signed(x: Scalar, width: int) -> Scalar:
    size = from_unsigned(magnitude(x), width)
    return is_negative(x).choose(-size, size)


def to_unsigned(x: Scalar, width: int) -> Scalar:
    """Saturates, and gives 0 for NaN, as most GPUs do."""
    fits = (x > -1) & (x < 2.0**width)
    whole = fits.choose(absolute(x), 0).convert("fix", width, is_float=False)
    return (~fits & (x > 0)).choose(whole.like(-1), whole).only_if(lambda: fits)


def to_signed(x: Scalar, width: int) -> Scalar:
    """Saturates, and gives 0 for NaN."""
    fits = absolute(x) < 2.0 ** (width - 1)
    size = fits.choose(absolute(x), 0).convert("fix", width, is_float=False)
    limit = is_negative(x).choose(size.like(size.sign_bit), size.sign_bit - 1)
    whole = (fits | is_nan(x)).choose(is_negative(x).choose(-size, size), limit)
    return whole.only_if(lambda: fits | x.apply("trunc").equals(-(2.0 ** (width - 1))))


def quantize(x: Scalar) -> Scalar:
    rounded = x.resize(16).resize(x.width)
    return (absolute(x) < 2.0**-14).choose(_with_sign_of(x, x.like(0)), rounded)


def remainder(x: Scalar, y: Scalar) -> Scalar:
    return x - y * (x / y).apply("trunc")


def modulo(x: Scalar, y: Scalar) -> Scalar:
    return x - y * (x / y).apply("floor")


def multiply_add(x: Scalar, y: Scalar, z: Scalar) -> Scalar:
    # Vulkan allows two roundings, but shaders use fma to get one. A product of narrower floats is exact in a double.
    return (x.resize(64) * y.resize(64) + z.resize(64)).resize(x.width)


def fraction(x: Scalar) -> Scalar:
    # For a tiny negative operand, some devices round up to 1 and others stay below it.
    part = x - x.apply("floor")
    return part.only_if(lambda: part < 1)


def sign(x: Scalar) -> Scalar:
    return (absolute(x) > 0).choose(_with_sign_of(x, x.like(1)), 0).only_if(lambda: ~x.bits.equals(x.sign_bit))


def _are_not_opposite_zeros(x: Scalar, y: Scalar) -> Scalar:
    return ~x.equals(y) | x.bits.equals(y.bits)


def minimum(x: Scalar, y: Scalar) -> Scalar:
    return ((y < x) | is_nan(x)).choose(y, x).only_if(lambda: _are_not_opposite_zeros(x, y))


def maximum(x: Scalar, y: Scalar) -> Scalar:
    return ((x < y) | is_nan(x)).choose(y, x).only_if(lambda: _are_not_opposite_zeros(x, y))


def clamp(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    return minimum(maximum(x, low), high).only_if(lambda: low <= high)


def mix(x: Scalar, y: Scalar, weight: Scalar) -> Scalar:
    return x * (1 - weight) + y * weight


def step(edge: Scalar, x: Scalar) -> Scalar:
    return (x < edge).choose(x.like(0), 1)


def smooth_step(low: Scalar, high: Scalar, x: Scalar) -> Scalar:
    along = clamp((x - low) / (high - low), x.like(0), x.like(1))
    return along * along * (3 - along * 2)


def radians(x: Scalar) -> Scalar:
    return x * (math.pi / 180)


def degrees(x: Scalar) -> Scalar:
    return x * (180 / math.pi)


def inverse_sqrt(x: Scalar) -> Scalar:
    return 1 / x.apply("sqrt")


def scale_by_power(x: Scalar, exponent: Scalar) -> Scalar:
    wide = sresize(exponent, 64)
    # Past this, every float overflows or vanishes.
    bounded = signed_clamp(wide, wide.like(-4096), wide.like(4096))
    scaled = x.apply("ldexp", from_signed(bounded, x.width))
    return scaled.only_if(lambda: signed_less(wide.like(-_bias(x)), wide) & signed_less(wide, wide.like(_bias(x) + 2)))


def split_whole(x: Scalar) -> tuple[Scalar, Scalar]:
    """The fraction and the whole part, both with the operand's sign."""
    whole = x.apply("trunc")
    part = _with_sign_of(x, is_infinite(x).choose(x.like(0), x - whole))
    # Drivers that just subtract give a negative whole number the fraction +0.
    return part.only_if(lambda: ~part.bits.equals(x.sign_bit)), whole


def split_exponent(x: Scalar) -> tuple[Scalar, Scalar]:
    """A significand from 0.5 up to 1, and the power of two that goes with it."""
    mantissa, exponent_field = MANTISSA_BITS[x.width], _infinity_bits(x)
    is_tiny = (x.bits & exponent_field).equals(0)
    normal = is_tiny.choose(x * 2.0**mantissa, x).bits
    field = normal & exponent_field
    exponent = (field >> mantissa) - is_tiny.choose(field.like(_bias(x) - 1 + mantissa), _bias(x) - 1)
    significand = ((normal & ~exponent_field) | ((_bias(x) - 1) << mantissa)).as_float
    is_special = field.equals(0) | field.equals(exponent_field)
    return is_special.choose(x, significand), is_special.choose(exponent.like(0), exponent)
