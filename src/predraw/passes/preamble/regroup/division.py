"""Integer division and remainder by a uniform, as a multiplication and shifts. Exact for every dividend and divisor.

The divisor may also change with the trips of a short loop, as `size[k]` does.

The method is Granlund and Montgomery's, from "Division by Invariant Integers using Multiplication" (1994). Its
multiplier is a 64-bit quotient, which the preamble finds with 32-bit operations, by the reciprocal in Möller and
Granlund's "Improved Division by Invariant Integers" (2011).
"""

from predraw.passes.preamble.regroup.regrouper import Regrouper
from predraw.rewrite import Proposal
from predraw.spirv import Builder, Instruction, Op

_Division = tuple[Instruction, Instruction]
"""The result, and the multiplier that it was found with."""


def divide_by_multiplying(code: Regrouper, division: Instruction) -> Proposal | None:
    if not division.type.is_scalar or not (code.is_uniform(division.args[1]) or code.take_by_trip(division.args[1])):
        return None
    if code.is_portable:
        # Only Metal has the high half of a product, and building it from 16-bit parts costs more than the division.
        return None
    storage, is_unsigned = code.prices.storage, division.op in (Op.UDiv, Op.UMod)

    def build() -> Instruction:
        dividend, divisor = (code.bitcast(arg, code.module.int_type()) for arg in division.args)
        corrects = storage.corrects_quotient or (division.op == Op.UMod and not _has_quotient(division))
        method = _by_correcting if is_unsigned and corrects else _through_quotient
        result, multiplier = method(code, division.op, dividend, divisor)
        trips = 1.0 if code.is_per_draw(multiplier) else code.prices.weight(multiplier)
        code.made[multiplier] = max(storage.divisor, 0) * trips
        return result

    suits_target = storage.division > 0 and (is_unsigned or storage.signed_division)
    return Proposal(build, max(storage.division, 0), suits_target=suits_target)


def _has_quotient(remainder: Instruction) -> bool:
    return any(user.op == Op.UDiv and user.args == remainder.args for user in remainder.args[0].users)


def _by_correcting(code: Builder, op: int, dividend: Instruction, divisor: Instruction) -> _Division:
    """Barrett's reduction. Its quotient may be 1 too low, which the remainder then shows. It needs no shifts."""
    multiplier = code.binary(Op.UDiv, code.module.uint(0xFFFFFFFF), code.binary(Op.GlslUMax, divisor, 1))
    quotient = _multiply_high(code, Op.UMulExtended, dividend, multiplier)
    rest = code.binary(Op.ISub, dividend, code.binary(Op.IMul, quotient, divisor))
    if op == Op.UDiv:
        is_right = code.compare(Op.ULessThan, rest, divisor)
        return code.select(is_right, quotient, code.binary(Op.IAdd, quotient, 1)), multiplier
    return code.binary(Op.GlslUMin, rest, code.binary(Op.ISub, rest, divisor)), multiplier


def _through_quotient(code: Builder, op: int, dividend: Instruction, divisor: Instruction) -> _Division:
    result, multiplier = (_unsigned_quotient if op in (Op.UDiv, Op.UMod) else _signed_quotient)(code, dividend, divisor)
    if op not in (Op.UDiv, Op.SDiv):
        result = code.binary(Op.ISub, dividend, code.binary(Op.IMul, result, divisor))
    if op == Op.SMod:
        signs_differ = code.compare(Op.SLessThan, code.binary(Op.BitwiseXor, result, divisor), 0)
        is_off = code.binary(Op.LogicalAnd, signs_differ, code.compare(Op.INotEqual, result, 0))
        result = code.select(is_off, code.binary(Op.IAdd, result, divisor), result)
    return result, multiplier


def _unsigned_quotient(code: Builder, dividend: Instruction, divisor: Instruction) -> _Division:
    divisor = code.binary(Op.GlslUMax, divisor, 1)
    bits = _bits_to_hold(code, divisor)
    # For a power of two this wraps to 0, which leaves just the shifts.
    multiplier = code.binary(Op.IAdd, _reciprocal(code, divisor), 1)
    first_shift = code.binary(Op.GlslUMin, bits, 1)
    high = _multiply_high(code, Op.UMulExtended, dividend, multiplier)
    half = code.binary(Op.ShiftRightLogical, code.binary(Op.ISub, dividend, high), first_shift)
    second_shift = code.binary(Op.ISub, bits, first_shift)
    return code.binary(Op.ShiftRightLogical, code.binary(Op.IAdd, high, half), second_shift), multiplier


def _signed_quotient(code: Builder, dividend: Instruction, divisor: Instruction) -> _Division:
    uint = code.module.uint
    sign = code.binary(Op.ShiftRightArithmetic, divisor, 31)
    size = code.binary(Op.GlslUMax, code.binary(Op.ISub, code.binary(Op.BitwiseXor, divisor, sign), sign), 1)
    is_power = code.compare(Op.IEqual, code.binary(Op.BitwiseAnd, size, code.binary(Op.ISub, size, 1)), 0)
    fraction = code.select(is_power, uint(0), code.binary(Op.ShiftRightLogical, _reciprocal(code, size), 1))
    multiplier = code.select(code.compare(Op.IEqual, size, 1), uint(1), code.binary(Op.IAdd, fraction, 0x80000001))
    shift = code.binary(Op.ISub, code.binary(Op.GlslUMax, _bits_to_hold(code, size), 1), 1)
    scaled = code.binary(Op.IAdd, dividend, _multiply_high(code, Op.SMulExtended, dividend, multiplier))
    rounded_down = code.binary(Op.ShiftRightArithmetic, scaled, shift)
    quotient = code.binary(Op.IAdd, rounded_down, code.binary(Op.ShiftRightLogical, dividend, 31))
    return code.binary(Op.ISub, code.binary(Op.BitwiseXor, quotient, sign), sign), multiplier


def _bits_to_hold(code: Builder, divisor: Instruction) -> Instruction:
    """The logarithm, rounded up. The highest set bit of 0 is -1."""
    return code.binary(Op.IAdd, code.emit(Op.GlslFindUMsb, divisor.type, code.binary(Op.ISub, divisor, 1)), 1)


def _reciprocal(code: Builder, divisor: Instruction) -> Instruction:
    """`(2**64 - 1) // d - 2**32`, where `d` is the divisor shifted until its top bit is set."""
    uint, binary = code.module.uint, code.binary
    d = binary(
        Op.ShiftLeftLogical, divisor, binary(Op.ISub, uint(31), code.emit(Op.GlslFindUMsb, divisor.type, divisor))
    )
    odd = binary(Op.BitwiseAnd, d, 1)
    # Each step doubles the correct bits, and the last one makes the result exact.
    coarse = binary(Op.UDiv, uint(2**24 - 2**14 + 2**9), binary(Op.ShiftRightLogical, d, 22))
    top = binary(Op.IAdd, binary(Op.ShiftRightLogical, d, 11), 1)
    excess = _multiply_high(code, Op.UMulExtended, binary(Op.IMul, coarse, coarse), top)
    finer = binary(Op.ISub, binary(Op.ISub, binary(Op.ShiftLeftLogical, coarse, 4), excess), 1)
    half = binary(Op.IAdd, binary(Op.ShiftRightLogical, d, 1), odd)
    error = binary(Op.ISub, binary(Op.IMul, binary(Op.ShiftRightLogical, finer, 1), odd), binary(Op.IMul, finer, half))
    correction = binary(Op.ShiftRightLogical, _multiply_high(code, Op.UMulExtended, finer, error), 1)
    near = binary(Op.IAdd, binary(Op.ShiftLeftLogical, finer, 15), correction)
    carries = code.compare(Op.ULessThan, binary(Op.IAdd, binary(Op.IMul, near, d), d), d)
    high = binary(Op.IAdd, _multiply_high(code, Op.UMulExtended, near, d), code.select(carries, uint(1), uint(0)))
    return binary(Op.ISub, binary(Op.ISub, near, high), d)


def _multiply_high(code: Builder, op: int, left: Instruction, right: Instruction) -> Instruction:
    pair = code.module.type(Op.TypeStruct, [left.type, left.type])
    return code.extract(code.emit(op, pair, left, right), 1)
