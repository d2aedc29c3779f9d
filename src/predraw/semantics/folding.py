"""Evaluates instructions whose operands are constants."""

import math

from predraw.semantics.constant_machine import UNDEFINED, ConstantMachine, is_ordinary
from predraw.semantics.queries import can_evaluate, is_exact
from predraw.semantics.scalars import Scalar, Value, constant_value, flatten
from predraw.semantics.table import COPIES, OPERATIONS
from predraw.spirv import Bits, Instruction, Module, Op, bits_to_float, constant_bits
from predraw.spirv.ir import CONSTANTS

_MACHINE = ConstantMachine()


def fold(module: Module, instruction: Instruction, *, floats: bool) -> Instruction | None:
    """The constant that a pure instruction with constant operands yields, if every device would compute just that.

    Float arithmetic folds only if `floats`, and only among zeros and normal numbers. Moves fold, as do finite casts.
    """
    for arg in instruction.args:
        if arg.op not in CONSTANTS:
            return None
    if not is_exact(instruction) or not can_evaluate(instruction):
        return None
    operands = []
    for arg in instruction.args:
        if (bits := constant_bits(arg)) is None:
            return None
        operands.append(constant_value(_MACHINE, arg.type, bits))
    # Most shaders have nothing to fold, and need not wait for the formulas to load.
    from predraw.semantics.expansion import expand

    result = expand(instruction.op, instruction.type, operands, instruction.literals)
    scalars = flatten([result, *operands])
    if any(scalar.handle == UNDEFINED for scalar in scalars):
        return None
    # WGSL cannot spell an infinity or a NaN, so sources make them with a cast.
    if instruction.op == Op.Bitcast and instruction.type.is_float and not all(map(_is_finite, flatten([result]))):
        return None
    if not OPERATIONS[instruction.op].traits & COPIES and not all(
        floats and is_ordinary(scalar.handle, scalar.width) for scalar in scalars if scalar.is_float
    ):
        return None
    return module.constant(instruction.type, _bits(result))


def _is_finite(scalar: Scalar) -> bool:
    return math.isfinite(bits_to_float(scalar.handle, scalar.width))


def _bits(value: Value) -> Bits:
    return value.handle if isinstance(value, Scalar) else tuple(map(_bits, value))
