"""The scalars that formulas compute with, and the primitives that an evaluator must implement.

An evaluator holds every scalar as its bits, so a move or a cast never disturbs a NaN. Booleans are one bit wide.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from predraw.spirv import Bits, Op, Type, float_to_bits

INTEGER_PRIMITIVES = ("add", "sub", "mul", "udiv", "urem", "and", "or", "xor", "shl", "shr", "uresize", "select")
"""They wrap. A shift's amount is taken modulo the width, and division by zero gives all ones."""
COMPARISON_PRIMITIVES = ("eq", "ult", "feq", "flt", "fle")
"""The float ones are false for NaN."""
ROUNDED_PRIMITIVES = ("fadd", "fsub", "fmul", "fdiv", "sqrt", "fresize", "from_unsigned", "fix", "ldexp")
"""Correctly rounded. `fix` truncates a float that fits to an unsigned integer. `ldexp`'s exponent is a float."""
LIBRARY_PRIMITIVES = (
    "trunc", "floor", "ceil", "rint", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh",
    "asinh", "acosh", "atanh", "pow", "exp", "log", "exp2", "log2",
)  # fmt: skip
"""The C library's function in double precision, rounded to the operand's type."""
PRIMITIVES = frozenset(INTEGER_PRIMITIVES + COMPARISON_PRIMITIVES + ROUNDED_PRIMITIVES + LIBRARY_PRIMITIVES)

MANTISSA_BITS = {16: 10, 32: 23, 64: 52}

Value = Any
"""A `Scalar`, or a list with the `Value` of each part of a composite. The instruction's types say which."""


class Machine(Protocol):
    """An evaluator. It knows each scalar by a handle of its own choosing."""

    def constant(self, bits: int, width: int) -> int: ...

    def apply(self, primitive: str, width: int, operands: tuple[Scalar, ...]) -> int: ...

    def restrict(self, value: Scalar, is_defined: Callable[[], Scalar]) -> int:
        """The same value, with a note of where devices may disagree about it."""


class Scalar:
    """A value on a machine. Operators are the float ones or the unsigned ones, and numbers take the scalar's type."""

    __slots__ = ("handle", "is_float", "machine", "width")

    def __init__(self, machine: Machine, handle: int, width: int, is_float: bool = False) -> None:
        self.machine = machine
        self.handle = handle
        self.width = width
        self.is_float = is_float

    @property
    def bits(self) -> Scalar:
        return Scalar(self.machine, self.handle, self.width)

    @property
    def as_float(self) -> Scalar:
        return Scalar(self.machine, self.handle, self.width, True)

    @property
    def sign_bit(self) -> int:
        return 1 << (self.width - 1)

    def like(self, value: Scalar | float) -> Scalar:
        """A number as a constant of this type."""
        if isinstance(value, Scalar):
            return value
        bits = float_to_bits(value, self.width) if self.is_float else int(value) & ((1 << self.width) - 1)
        return Scalar(self.machine, self.machine.constant(bits, self.width), self.width, self.is_float)

    def apply(self, primitive: str, *others: Scalar | float) -> Scalar:
        """A primitive whose result is a boolean or has this type."""
        operands = (self, *map(self.like, others))
        if primitive in COMPARISON_PRIMITIVES:
            return Scalar(self.machine, self.machine.apply(primitive, 1, operands), 1)
        return Scalar(self.machine, self.machine.apply(primitive, self.width, operands), self.width, self.is_float)

    def convert(self, primitive: str, width: int, *, is_float: bool) -> Scalar:
        return Scalar(self.machine, self.machine.apply(primitive, width, (self,)), width, is_float)

    def resize(self, width: int) -> Scalar:
        """Round a float, and truncate an integer or extend it with zeros."""
        if width == self.width:
            return self
        return self.convert("fresize" if self.is_float else "uresize", width, is_float=self.is_float)

    def choose(self, if_true: Scalar, if_false: Scalar | float) -> Scalar:
        handle = self.machine.apply("select", if_true.width, (self, if_true, if_true.like(if_false)))
        return Scalar(self.machine, handle, if_true.width, if_true.is_float)

    def only_if(self, is_defined: Callable[[], Scalar]) -> Scalar:
        """Keep this from being folded where SPIR-V leaves it open. A preamble gives it regardless."""
        return Scalar(self.machine, self.machine.restrict(self, is_defined), self.width, self.is_float)

    def equals(self, other: Scalar | float) -> Scalar:
        return self.apply("feq" if self.is_float else "eq", other)

    def __add__(self, other: Scalar | float) -> Scalar:
        return self.apply("fadd" if self.is_float else "add", other)

    def __sub__(self, other: Scalar | float) -> Scalar:
        return self.apply("fsub" if self.is_float else "sub", other)

    def __rsub__(self, other: float) -> Scalar:
        return self.like(other) - self

    def __mul__(self, other: Scalar | float) -> Scalar:
        return self.apply("fmul" if self.is_float else "mul", other)

    def __truediv__(self, other: Scalar | float) -> Scalar:
        return self.apply("fdiv", other)

    def __rtruediv__(self, other: float) -> Scalar:
        return self.like(other) / self

    def __neg__(self) -> Scalar:
        return (self.bits ^ self.sign_bit).as_float if self.is_float else 0 - self

    def __and__(self, other: Scalar | int) -> Scalar:
        return self.apply("and", other)

    def __or__(self, other: Scalar | int) -> Scalar:
        return self.apply("or", other)

    def __xor__(self, other: Scalar | int) -> Scalar:
        return self.apply("xor", other)

    def __invert__(self) -> Scalar:
        return self ^ -1

    def __lshift__(self, other: Scalar | int) -> Scalar:
        return self.apply("shl", other)

    def __rshift__(self, other: Scalar | int) -> Scalar:
        return self.apply("shr", other)

    def __lt__(self, other: Scalar | float) -> Scalar:
        return self.apply("flt" if self.is_float else "ult", other)

    def __gt__(self, other: Scalar | float) -> Scalar:
        return self.like(other) < self

    def __le__(self, other: Scalar | float) -> Scalar:
        return self.apply("fle", other) if self.is_float else ~(self > other)


def constant_value(machine: Machine, type: Type, bits: Bits) -> Value:
    """A constant on a machine. An integer is repeated over a composite."""
    if type.is_scalar and isinstance(bits, int):
        width = type.width
        return Scalar(machine, machine.constant(bits, width), width, type.op == Op.TypeFloat)
    parts = (bits,) * (type.length or 0) if isinstance(bits, int) else bits
    return [constant_value(machine, type.child(index), part) for index, part in enumerate(parts)]


def flatten(value: Value) -> list[Scalar]:
    """Every scalar of a value, in order."""
    return [value] if isinstance(value, Scalar) else [scalar for part in value for scalar in flatten(part)]
