"""Small expressions over 32-bit words. One description is both priced and emitted, so the two cannot drift apart."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from predraw.analysis.languages import Lacking, Language
from predraw.spirv import Builder, Decoration, Instruction, Module, Op, Type
from predraw.support.graphs import reachable
from predraw.targets import Target

WORD_MASK = 0xFFFFFFFF
_SIGNED = (Op.BitFieldSExtract, Op.ShiftRightArithmetic, Op.ConvertSToF)


class ValueType(Enum):
    WORD = 0
    BOOL = 1
    FLOAT = 2
    HALF = 3
    FLOAT_PAIR = 4


class Formula(NamedTuple):
    """An operation, a constant with the bits `literal`, or the input with that number."""

    op: int
    type: ValueType
    args: tuple["Formula", ...] = ()
    literal: int = 0


def constant(bits: int, type: ValueType = ValueType.WORD) -> Formula:
    return Formula(Op.Constant, type, (), bits & WORD_MASK)


def given(number: int) -> Formula:
    return Formula(Op.FunctionParameter, ValueType.WORD, (), number)


INDEX = given(0)


def apply(op: int, *args: Formula | int, type: ValueType = ValueType.WORD) -> Formula:
    return Formula(op, type, tuple(constant(arg) if isinstance(arg, int) else arg for arg in args))


def compare(op: int, left: Formula, right: int) -> Formula:
    return apply(op, left, right, type=ValueType.BOOL)


def plus(value: Formula, amount: int) -> Formula:
    return apply(Op.IAdd, value, amount) if amount & WORD_MASK else value


def times(value: Formula, factor: int) -> Formula:
    factor &= WORD_MASK
    if factor.bit_count() != 1:
        return apply(Op.IMul, value, factor) if factor else constant(0)
    return apply(Op.ShiftLeftLogical, value, factor.bit_length() - 1) if factor > 1 else value


def steps_of(formulas: Iterable[Formula]) -> dict[Formula, None]:
    """Every distinct subexpression."""
    return reachable(formulas, lambda step: step.args)


class Prices:
    """What operations cost on a target. When the user prefers small code, each counts as one."""

    def __init__(self, target: Target, prefer: str, languages: Language = Language.NONE) -> None:
        """What one of the `languages` lacks is not on offer."""
        costs, tables = target.costs, target.tables
        self.tables = tables
        self.wait = tables.load_latency if prefer == "latency" else 0.0
        self.of_op: dict[int, float] = {
            **dict.fromkeys((Op.IAdd, Op.ISub, Op.BitwiseAnd, Op.GlslUMin), costs.integer),
            **dict.fromkeys((Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic), costs.shift),
            **dict.fromkeys((Op.BitFieldUExtract, Op.BitFieldSExtract), tables.extract),
            **dict.fromkeys((Op.ConvertSToF, Op.GlslUnpackHalf2x16), costs.convert),
            **dict.fromkeys((Op.IEqual, Op.INotEqual, Op.ULessThan, Op.UGreaterThanEqual), tables.compare),
            Op.IMul: costs.multiply,
            Op.FMul: costs.float,
            Op.Select: tables.select,
        }
        self._may_extract = not languages & Lacking.BIT_FIELDS
        self.has_extract = self._may_extract and tables.extract < costs.shift + costs.integer
        self.unpacks_halves = not languages & Lacking.HALF_UNPACKING
        if prefer == "size":
            self.of_op = {op: price if price == tables.extract else min(price, 1) for op, price in self.of_op.items()}

    def total(self, formulas: Iterable[Formula], paid: Iterable[Formula] = ()) -> float:
        """The price of some formulas, with what they share counted once, and what they share with `paid` not at all."""
        free = steps_of(paid)
        return sum(self.of_op.get(step.op, 0.0) for step in steps_of(formulas) if step not in free)

    def field(self, word: Formula, offset: Formula, width: int, *, signed: bool = False) -> Formula:
        """The cheapest way to take some bits out of a word."""
        if signed and not self._may_extract:
            raised = apply(Op.ShiftLeftLogical, word, apply(Op.ISub, 32 - width, offset))
            return apply(Op.ShiftRightArithmetic, raised, 32 - width)
        if signed or (self.has_extract and offset != constant(0)):
            return apply(Op.BitFieldSExtract if signed else Op.BitFieldUExtract, word, offset, width)
        shifted = word if offset == constant(0) else apply(Op.ShiftRightLogical, word, offset)
        return apply(Op.BitwiseAnd, shifted, (1 << width) - 1)


class Emitter:
    """Turns formulas into instructions, each step once."""

    def __init__(self, builder: Builder, inputs: dict[Formula, Instruction]) -> None:
        self.builder = builder
        self.values = dict(inputs)

    def emit(self, formula: Formula) -> Instruction:
        if formula not in self.values:
            type = _type_of(self.builder.module, formula.type)
            if formula.op == Op.Constant:
                value = self.builder.module.constant(type, formula.literal)
            else:
                value = self._operation(formula, type, *map(self.emit, formula.args))
            self.values[formula] = value
        return self.values[formula]

    def _operation(self, formula: Formula, type: Type, first: Instruction, *others: Instruction) -> Instruction:
        builder = self.builder
        if formula.op in _SIGNED:
            # SPIR-V takes the sign from the opcode, but naga takes it from the operand's type.
            signed = builder.bitcast(first, builder.module.int_type(signed=True))
            value = builder.emit(formula.op, type if type.is_float else signed.type, signed, *others)
            return builder.bitcast(value, type)
        literals = (formula.literal,) if formula.op == Op.CompositeExtract else ()
        value = builder.emit(formula.op, type, first, *others, literals=literals)
        if formula.op == Op.FMul:
            # The product is exact, and must not be regrouped with the shader's own arithmetic.
            value.decorate(Decoration.NoContraction)
        return value


def _type_of(module: Module, type: ValueType) -> Type:
    if type in (ValueType.WORD, ValueType.BOOL):
        return module.int_type() if type is ValueType.WORD else module.bool_type()
    scalar = module.float_type(16 if type is ValueType.HALF else 32)
    return module.vector_type(scalar, 2) if type is ValueType.FLOAT_PAIR else scalar
