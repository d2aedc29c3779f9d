"""The integer and boolean operations of the table, for one scalar, in terms of the unsigned primitives.

`choose`, `negate` and `resize` serve floats too.
"""

from predraw.semantics.scalars import Scalar


def choose(condition: Scalar, if_true: Scalar, if_false: Scalar) -> Scalar:
    return condition.choose(if_true, if_false)


def invert(x: Scalar) -> Scalar:
    return ~x


def negate(x: Scalar) -> Scalar:
    return -x


def resize(x: Scalar, width: int) -> Scalar:
    return x.resize(width)


def sresize(x: Scalar, width: int) -> Scalar:
    return x.resize(width) if width <= x.width else (x.resize(width) ^ x.sign_bit) - x.sign_bit


def is_negative(x: Scalar) -> Scalar:
    """Whether the sign bit of an integer or a float is set."""
    return x.bits > x.sign_bit - 1


def magnitude(x: Scalar) -> Scalar:
    return is_negative(x).choose(-x, x)


def signed_less(left: Scalar, right: Scalar) -> Scalar:
    return (left ^ left.sign_bit) < (right ^ right.sign_bit)


def signed_sign(x: Scalar) -> Scalar:
    return is_negative(x).choose(x.like(-1), (x > 0).resize(x.width))


def unsigned_min(x: Scalar, y: Scalar) -> Scalar:
    return (y < x).choose(y, x)


def unsigned_max(x: Scalar, y: Scalar) -> Scalar:
    return (x < y).choose(y, x)


def signed_min(x: Scalar, y: Scalar) -> Scalar:
    return signed_less(y, x).choose(y, x)


def signed_max(x: Scalar, y: Scalar) -> Scalar:
    return signed_less(x, y).choose(y, x)


def unsigned_clamp(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    return unsigned_min(unsigned_max(x, low), high).only_if(lambda: low <= high)


def signed_clamp(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    return signed_min(signed_max(x, low), high).only_if(lambda: ~signed_less(high, low))


def signed_divide(x: Scalar, y: Scalar) -> Scalar:
    quotient = magnitude(x).apply("udiv", magnitude(y))
    return is_negative(x ^ y).choose(-quotient, quotient).only_if(lambda: _quotient_fits(x, y))


def signed_remainder(x: Scalar, y: Scalar) -> Scalar:
    """Has the dividend's sign. Vulkan leaves negative operands open unless `maintenance8` is on."""
    remainder = magnitude(x).apply("urem", magnitude(y))
    return is_negative(x).choose(-remainder, remainder).only_if(lambda: ~is_negative(x | y))


def signed_modulo(x: Scalar, y: Scalar) -> Scalar:
    """Has the divisor's sign."""
    remainder = signed_remainder(x, y)
    return (is_negative(x ^ y) & (remainder > 0)).choose(remainder + y, remainder)


def _quotient_fits(x: Scalar, y: Scalar) -> Scalar:
    return ~(x.equals(x.sign_bit) & y.equals(-1))


def add_carry(x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    total = x + y
    return total, (total < x).resize(x.width)


def sub_borrow(x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    return x - y, (x < y).resize(x.width)


def unsigned_product(x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    """The low and the high half."""
    if x.width < 64:
        return x * y, ((x.resize(64) * y.resize(64)) >> x.width).resize(x.width)
    low = 0xFFFFFFFF
    middle = (x >> 32) * (y & low) + (((x & low) * (y & low)) >> 32)
    other_middle = (x & low) * (y >> 32) + (middle & low)
    return x * y, (x >> 32) * (y >> 32) + (middle >> 32) + (other_middle >> 32)


def signed_product(x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    low, high = unsigned_product(x, y)
    return low, high - is_negative(x).choose(y, 0) - is_negative(y).choose(x, 0)


def shift_arithmetic(x: Scalar, amount: Scalar) -> Scalar:
    signs = _signs(x)
    return ((x ^ signs) >> amount) ^ signs


def _signs(x: Scalar) -> Scalar:
    return -(x >> (x.width - 1))


def _low_ones(model: Scalar, count: Scalar) -> Scalar:
    return (count < model.width).choose((model.like(1) << count) - 1, -1)


def _field(value: Scalar, if_empty: Scalar, offset: Scalar, count: Scalar) -> Scalar:
    def fits() -> Scalar:
        return (offset <= value.width) & (count <= value.width) & (offset.resize(32) + count.resize(32) <= value.width)

    return count.equals(0).choose(if_empty, value).only_if(fits)


def insert_field(base: Scalar, inserted: Scalar, offset: Scalar, count: Scalar) -> Scalar:
    mask = _low_ones(base, count) << offset
    return _field((base & ~mask) | ((inserted << offset) & mask), base, offset, count)


def unsigned_field(base: Scalar, offset: Scalar, count: Scalar) -> Scalar:
    return _field((base >> offset) & _low_ones(base, count), base.like(0), offset, count)


def signed_field(base: Scalar, offset: Scalar, count: Scalar) -> Scalar:
    sign = base.like(1) << (count - 1)
    return _field((((base >> offset) & _low_ones(base, count)) ^ sign) - sign, base.like(0), offset, count)


def _stripes(x: Scalar) -> list[tuple[int, int]]:
    """Each power of two below the width, with the mask that alternates that many ones and zeros."""
    sizes = [1 << power for power in range(x.width.bit_length() - 1)]
    return [(size, ((1 << x.width) - 1) // ((1 << size) + 1)) for size in sizes]


def reverse(x: Scalar) -> Scalar:
    for size, mask in _stripes(x):
        x = ((x & mask) << size) | ((x >> size) & mask)
    return x


def count_ones(x: Scalar, width: int) -> Scalar:
    for size, mask in _stripes(x):
        x = (x & mask) + ((x >> size) & mask)
    return x.resize(width)


def highest_bit(x: Scalar) -> Scalar:
    """The index of the highest one, or -1."""
    for size, _ in _stripes(x):
        x = x | (x >> size)
    return count_ones(x, x.width) - 1


def highest_signed_bit(x: Scalar) -> Scalar:
    return highest_bit(x ^ _signs(x))


def lowest_bit(x: Scalar) -> Scalar:
    return x.equals(0).choose(x.like(-1), count_ones(~x & (x - 1), x.width))
