"""The tables of a target file that price work. The unit is one float addition, in the target's cost statistic."""

import builtins
from typing import NamedTuple

_Price = builtins.float


class Costs(NamedTuple):
    """The price of one scalar operation of each class in `predraw.semantics.COST_CLASSES`."""

    float: _Price = 1.0
    modifier: _Price = 1.0
    """Negate, absolute value and f16-to-f32, where they cannot fold into an operand."""
    integer: _Price = 1.0
    select: _Price = 1.0
    multiply: _Price = 2.0
    multiply_high: _Price = 4.0
    shift: _Price = 1.0
    convert: _Price = 1.0
    round: _Price = 1.0
    reciprocal: _Price = 2.0
    rsq: _Price = 2.0
    sqrt: _Price = 2.0
    exp: _Price = 2.0
    trig: _Price = 3.0
    divide: _Price = 20.0
    load: _Price = 4.0
    texture: _Price = 8.0
