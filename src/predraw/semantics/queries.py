"""What the table says about one instruction, given its types and its constant operands."""

import functools

from predraw.semantics.table import COPIES, DISCONTINUOUS, DIVISIONS, EXACT, GUARDED, OPERATIONS, PURE, Cost
from predraw.spirv import Decoration, Instruction, Op, StorageClass, Type, bits_to_float, constant_bits
from predraw.spirv.constants import scalar_count
from predraw.spirv.ir import CONSTANTS

Work = tuple[tuple[str, float], ...]

MAX_VALUE_SCALARS = 4096
"""The evaluators hold each scalar of a value apart, so they refuse larger values."""

_SIGNED_DIVISIONS = frozenset({Op.SDiv, Op.SRem, Op.SMod})
_RECIPROCALS = frozenset({Op.FDiv, Op.FMod, Op.FRem})
_DYNAMIC_INDEXING = frozenset({Op.VectorExtractDynamic, Op.VectorInsertDynamic})
_CLAMPS = frozenset({Op.GlslFClamp, Op.GlslNClamp})
_SPECIAL_WORK = (
    DIVISIONS | _RECIPROCALS | _DYNAMIC_INDEXING | _CLAMPS
    | {Op.IMul, Op.FConvert, Op.GlslPow, Op.GlslSmoothStep, Op.Load, Op.MatrixTimesMatrix}
)  # fmt: skip
_IN_REGISTERS = frozenset(
    {StorageClass.Function, StorageClass.Private, StorageClass.Input, StorageClass.Output, StorageClass.UniformConstant}
)
BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2 = (16, 0), (8, 4214), (8, 4215)
"""The operands of `OpTypeFloat`."""
_WIDTHS = {Op.TypeInt: (8, 16, 32, 64), Op.TypeFloat: (16, 32, 64)}


def can_speculate(instruction: Instruction) -> bool:
    """Whether a pure instruction may run where the shader would not have run it."""
    op = instruction.op
    # OpSampledImage is harmless, but it must stay in the block of its users.
    if op not in PURE or op == Op.SampledImage:
        return False
    if not OPERATIONS[op].traits & GUARDED:
        return True
    if op in DIVISIONS:
        # The most negative dividend overflows when it is divided by -1.
        unsafe = (0, (1 << instruction.type.width) - 1) if op in _SIGNED_DIVISIONS else (0,)
        divisors = _constant_components(instruction.args[1])
        return bool(divisors) and not any(divisor in unsafe for divisor in divisors)
    if op in _DYNAMIC_INDEXING:
        index = instruction.args[-1].integer
        return index is not None and index < instruction.args[0].type.components
    return all(index.integer is not None for index in instruction.args[1:])


def is_exact(instruction: Instruction) -> bool:
    """Whether Vulkan's precision rules leave one result, so that the CPU gets what any device does."""
    row = OPERATIONS.get(instruction.op)
    if row is None or not row.traits & EXACT:
        return False
    if instruction.op in (Op.FConvert, Op.ConvertSToF, Op.ConvertUToF):
        # Devices really differ here: some round to half precision towards zero.
        return instruction.type.width > 16
    return True


def can_jump(instruction: Instruction) -> bool:
    """Whether the least change in a float operand can change the result by much, as in `floor` or a comparison."""
    return instruction.op in DISCONTINUOUS or not instruction.type.is_float


def can_evaluate(instruction: Instruction) -> bool:
    """Whether the C and NumPy preambles implement this pure instruction at its types."""
    row = OPERATIONS.get(instruction.op)
    if row is None or not row.evaluation:
        return False
    if instruction.decorations and instruction.has(Decoration.FPRoundingMode):
        return False
    types = (instruction.type, *(arg.type for arg in instruction.args))
    return all(map(can_hold, types)) and bool(row.traits & COPIES or not any(type.is_encoded for type in types))


def can_hold(type: Type) -> bool:
    """Whether the evaluators can hold a value of this type. To them, an encoded float is just its bits."""
    op = type.op
    if op == Op.TypeFloat:
        return type.literals in (BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2) if type.is_encoded else type.width in _WIDTHS[op]
    if op == Op.TypeVector or op == Op.TypeMatrix:
        return can_hold(type.element)
    if op == Op.TypeInt:
        return type.literals[0] in _WIDTHS[op]
    if op == Op.TypeArray or op == Op.TypeStruct:
        parts = type.members if op == Op.TypeStruct else [type.element]
        return 0 < (scalar_count(type) or 0) <= MAX_VALUE_SCALARS and all(map(can_hold, dict.fromkeys(parts)))
    return op == Op.TypeBool


def work(instruction: Instruction) -> Work:
    """How many scalar machine operations of each cost class a GPU's compiler typically makes of an instruction."""
    op = instruction.op
    row = OPERATIONS.get(op)
    if row is None:
        return ()
    if op in _SPECIAL_WORK and (special := _special_work(instruction)) is not None:
        return special
    if row.whole_cost is not None:
        return _usual_work(op, instruction.type.components, instruction.args[0].type.components)
    return _usual_work(op, instruction.type.components, 0) if row.cost else ()


@functools.cache
def _usual_work(op: int, results: int, operands: int) -> Work:
    row = OPERATIONS[op]
    return _times(1, row.whole_cost(results, operands)) if row.whole_cost else _times(results, row.cost)


def _times(count: int, cost: Cost) -> Work:
    return tuple((name, float(count * amount)) for name, amount in cost.items() if count * amount)


def _special_work(instruction: Instruction) -> Work | None:
    """The work where types or constant operands change the lowering, and None where they do not."""
    op, args, count = instruction.op, instruction.args, instruction.type.components
    if op == Op.Load:
        if args[0].type.storage_class in _IN_REGISTERS:
            return ()
        return (("load", float(scalar_count(instruction.type) or 1)),)
    if op == Op.MatrixTimesMatrix:
        return _usual_work(op, count, args[0].type.length or 0)
    if op == Op.FConvert:
        return _times(count, {"modifier": 1}) if (args[0].type.width, instruction.type.width) == (16, 32) else None
    if op == Op.IMul:
        by_shift = any(_are_powers_of_two(_constant_components(arg)) for arg in args)
        return _times(count, {"shift": 1}) if by_shift else None
    if op in _DYNAMIC_INDEXING:
        return () if args[-1].op in CONSTANTS else None
    if args[1].op not in CONSTANTS:
        is_reciprocal = op == Op.FDiv and _uniform_float(args[0]) == 1
        return _times(count, {"reciprocal": 1}) if is_reciprocal else None
    cost = _cost_with_constant(instruction)
    return None if cost is None else _times(count, cost)


def _cost_with_constant(instruction: Instruction) -> Cost | None:
    """The cost for each component when the second operand is a constant."""
    op, args = instruction.op, instruction.args
    if op in _RECIPROCALS:
        return {"float": 1} if op == Op.FDiv else {"float": 2, "round": 1}
    if op in _CLAMPS:
        return {"float": 1} if (_uniform_float(args[1]), _uniform_float(args[2])) == (0, 1) else None
    if op == Op.GlslSmoothStep:
        return {"float": 4} if args[0].op in CONSTANTS else None
    if op == Op.GlslPow:
        by_exponent: dict[float | None, Cost] = {0.5: {"sqrt": 1}, 1: {}, 2: {"float": 1}, 4: {"float": 2}}
        return by_exponent.get(_uniform_float(args[1]))
    signed, is_quotient = op in _SIGNED_DIVISIONS, op in (Op.UDiv, Op.SDiv)
    if not _are_powers_of_two(_constant_components(args[1])):
        return {"multiply_high": 1, "shift": 1 + signed, "integer": 1 + signed, "multiply": not is_quotient}
    if op in (Op.SDiv, Op.SRem):
        return {"shift": 1, "integer": 3, "select": 1}
    return {"shift": 1} if is_quotient else {"integer": 1}


def _constant_components(value: Instruction) -> list[int]:
    """The bits of each component of a constant scalar or vector. Empty for anything else."""
    bits = constant_bits(value) if value.op in CONSTANTS else None
    return [part for part in (bits if isinstance(bits, tuple) else (bits,)) if isinstance(part, int)]


def _are_powers_of_two(values: list[int]) -> bool:
    return bool(values) and all(value.bit_count() == 1 for value in values)


def _uniform_float(value: Instruction) -> float | None:
    """The number in every component of a float constant."""
    distinct = set(_constant_components(value))
    is_known = len(distinct) == 1 and can_hold(value.type) and not value.type.is_encoded
    return bits_to_float(distinct.pop(), value.type.width) if is_known else None
