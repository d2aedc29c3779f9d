"""The series of steps that are one operation in the bytecode, because preambles are full of them.

Each is recorded from a function on scalars, as a preamble's steps are, and stands only for exactly those steps. So it
changes the time that a program takes and never a result.
"""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

from predraw.host.program import Program, Step
from predraw.semantics import float_formulas, integer_formulas
from predraw.semantics.scalars import Scalar


class Formula(NamedTuple):
    """Its operands are the first registers, and its last step gives the result."""

    name: str
    operand_widths: tuple[int, ...]
    program: Program
    steps: Mapping[int, Step]
    """By their results."""

    @property
    def root(self) -> Step:
        return self.program.blocks[0].steps[-1]

    @property
    def width(self) -> int:
        return self.program.widths[self.root.result]


def _record(name: str, types: str, function: Callable[..., Scalar]) -> Formula:
    """`types` has `f` for each operand that is a float of 32 bits, and `u` for an integer."""
    program = Program(b"", b"")
    program.start_block()
    function(*[Scalar(program, program.new_register(32), 32, type == "f") for type in types])
    return Formula(name, (32,) * len(types), program, {step.result: step for step in program.blocks[0].steps})


def _dot(*factors: Scalar) -> Scalar:
    return functools.reduce(Scalar.__add__, map(Scalar.__mul__, factors[::2], factors[1::2]))


def _high_product(left: Scalar, right: Scalar) -> Scalar:
    return left.resize(64) * right.resize(64) >> 32


def _reciprocal(d: Scalar) -> Scalar:
    """The steps by which a preamble prepares a division by a uniform, as `regroup/division.py` has them."""
    odd, leading = d & 1, d >> 22
    coarse = d.like(2**24 - 2**14 + 2**9).apply("udiv", leading.equals(0).choose(d.like(1), leading))
    finer = (coarse << 4) - _high_product(coarse * coarse, (d >> 11) + 1).resize(32) - 1
    error = (finer >> 1) * odd - finer * ((d >> 1) + odd)
    near = (finer << 15) + (_high_product(finer, error).resize(32) >> 1)
    high = _high_product(near, d).resize(32) + (near * d + d < d).choose(d.like(1), 0)
    return near - high - d


FORMULAS = (
    _record("reciprocal", "u", _reciprocal),
    _record("highest_bit", "u", integer_formulas.highest_bit),
    _record("count_ones", "u", lambda x: integer_formulas.count_ones(x, 32)),
    _record("to_signed", "f", lambda x: float_formulas.to_signed(x, 32)),
    _record("to_unsigned", "f", lambda x: float_formulas.to_unsigned(x, 32)),
    _record("from_signed", "u", lambda x: float_formulas.from_signed(x, 32)),
    _record("clamp", "fff", float_formulas.clamp),
    _record("minimum", "ff", float_formulas.minimum),
    _record("maximum", "ff", float_formulas.maximum),
    _record("high_product", "uu", _high_product),
    _record("shift_arithmetic", "uu", integer_formulas.shift_arithmetic),
    *(_record(f"dot{length}", "ff" * length, _dot) for length in (4, 3, 2)),
    _record("product_plus", "fff", lambda a, b, c: a * b + c),
    _record("plus_product", "fff", lambda a, b, c: a + b * c),
    _record("product_minus_product", "ffff", lambda a, b, c, d: a * b - c * d),
    _record("select_flt", "ffuu", lambda a, b, yes, no: (a < b).choose(yes, no)),
    _record("select_fle", "ffuu", lambda a, b, yes, no: (a <= b).choose(yes, no)),
    _record("select_ult", "uuuu", lambda a, b, yes, no: (a < b).choose(yes, no)),
    _record("select_ule", "uuuu", lambda a, b, yes, no: (a <= b).choose(yes, no)),
    _record("select_eq", "uuuu", lambda a, b, yes, no: a.equals(b).choose(yes, no)),
)
"""Of two that fit, the first is taken."""
