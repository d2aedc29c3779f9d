"""The primitives on NumPy arrays of unsigned integers, with an element for each draw or one for all of them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predraw.semantics.scalars import LIBRARY_PRIMITIVES

Array = NDArray[Any]

BITS: dict[int, Any] = {1: np.dtype(np.bool_)} | {width: np.dtype(f"u{width // 8}") for width in (8, 16, 32, 64)}
FLOATS: dict[int, Any] = {width: np.dtype(f"f{width // 8}") for width in (16, 32, 64)}

_ON_BITS: dict[str, Callable[..., Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "udiv": lambda a, b: np.where(b == 0, ~b, a // b),
    "urem": lambda a, b: np.where(b == 0, ~b, a % b),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": lambda a, b: a << (b.astype(a.dtype) & (8 * a.itemsize - 1)),
    "shr": lambda a, b: a >> (b.astype(a.dtype) & (8 * a.itemsize - 1)),
    "select": np.where,
    "eq": np.equal,
    "ult": np.less,
}
_COMPARISONS = {"feq": np.equal, "flt": np.less, "fle": np.less_equal}
_ARITHMETIC = {"fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide}
# NumPy before 2.0 knows these only by its own names.
_RENAMED = {"pow": "power"} | {name: f"arc{name[1:]}" for name in LIBRARY_PRIMITIVES if name.startswith("a")}
IN_DOUBLES: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, _RENAMED.get(name, name)) for name in LIBRARY_PRIMITIVES},
    "sqrt": np.sqrt,
    "fresize": np.asarray,
    "ldexp": lambda x, exponent: np.ldexp(x, np.int32(exponent)),
}


@functools.cache
def primitive(name: str, width: int, operand_width: int) -> Callable[..., Array]:
    """The function for a primitive, given the widths of its result and of its first operand."""
    bits = BITS[width]
    if name in _ON_BITS:
        return _ON_BITS[name]
    if name == "uresize":
        return lambda a: a.astype(bits)
    if name == "from_unsigned":
        return lambda a: a.astype(FLOATS[width]).view(bits)
    floats = FLOATS[operand_width]
    if name == "fix":
        return lambda a: a.view(floats).astype(bits)
    if name in _COMPARISONS:
        compare = _COMPARISONS[name]
        return lambda a, b: compare(a.view(floats), b.view(floats))
    if name in _ARITHMETIC:
        combine = _ARITHMETIC[name]
        return lambda a, b: combine(a.view(floats), b.view(floats)).view(bits)
    function, result = IN_DOUBLES[name], FLOATS[width]
    return lambda *operands: function(*[a.view(floats).astype(np.float64) for a in operands]).astype(result).view(bits)
