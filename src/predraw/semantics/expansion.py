"""Reduces an operation on scalars, vectors or larger composites to primitives, the same way for every evaluator."""

import functools
from collections.abc import Callable, Sequence

from predraw.semantics import composite_formulas, float_formulas, integer_formulas
from predraw.semantics.scalars import PRIMITIVES, Scalar, Value
from predraw.semantics.table import OPERATIONS
from predraw.spirv import Op, Type

_Expansion = Callable[[Type, Sequence[Value], tuple[int, ...]], Value]

_CONVERSIONS = frozenset(
    {Op.ConvertFToU, Op.ConvertFToS, Op.ConvertUToF, Op.ConvertSToF, Op.UConvert, Op.SConvert, Op.FConvert, Op.BitCount}
)
_PAIRS = frozenset(
    {Op.IAddCarry, Op.ISubBorrow, Op.UMulExtended, Op.SMulExtended, Op.GlslModfStruct, Op.GlslFrexpStruct}
)


def expand(op: int, type: Type, operands: Sequence[Value], literals: tuple[int, ...]) -> Value:
    """The result of an operation that `can_evaluate` accepts, computed on its operands' machine."""
    return _expansion(op)(type, operands, literals)


@functools.cache
def _expansion(op: int) -> _Expansion:
    name = OPERATIONS[op].evaluation
    if (whole := getattr(composite_formulas, name, None)) is not None:
        return lambda type, operands, literals: whole(composite_formulas.Site(type, literals), *operands)
    formula = _scalar_formula(name)
    if op in _CONVERSIONS:
        return lambda type, operands, _: _map_scalars(functools.partial(formula, width=type.width), operands)
    if op in _PAIRS:
        return lambda type, operands, _: _pair(type, _map_scalars(formula, operands))
    return lambda _type, operands, _literals: _map_scalars(formula, operands)


def _scalar_formula(name: str) -> Callable[..., Value]:
    if name.startswith("!"):
        plain = _scalar_formula(name[1:])
        return lambda left, right: ~plain(left, right)
    if name.startswith("~"):
        swapped = _scalar_formula(name[1:])
        return lambda left, right: swapped(right, left)
    formula: Callable[..., Value] | None = getattr(integer_formulas, name, None) or getattr(float_formulas, name, None)
    if formula is not None:
        return formula
    if name not in PRIMITIVES:
        raise LookupError(f"{name} is neither a formula nor a primitive")
    return lambda first, *others: first.apply(name, *others)


def _map_scalars(formula: Callable[..., Value], operands: Sequence[Value]) -> Value:
    """Apply a formula to each scalar. A scalar operand goes with every part of the others."""
    for operand in operands:
        if not isinstance(operand, Scalar):
            parts = [[other] * len(operand) if isinstance(other, Scalar) else other for other in operands]
            return [_map_scalars(formula, row) for row in zip(*parts, strict=True)]
    return formula(*operands)


def _pair(type: Type, results: Value) -> Value:
    """A structure of two scalars or vectors, from a pair or from a list of pairs."""
    members = results if isinstance(results, tuple) else map(list, zip(*results, strict=True))
    return [
        _map_scalars(functools.partial(integer_formulas.sresize, width=member.width), [value])
        for member, value in zip(type.members, members, strict=True)
    ]
