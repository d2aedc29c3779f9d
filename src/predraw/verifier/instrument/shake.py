"""Instruments a shader to vary, by a seed, everything that Vulkan leaves to the implementation.

Float operations round differently, undefined values become garbage, and invocations run in another order. How far the
outputs then move is how far a correct optimizer may move them. This is Monte Carlo arithmetic: unlike a fixed
tolerance, it follows cancellation, and a `floor` or a comparison that a rounding error tips over.

Under `--fast-math` a sum may be regrouped, and a division may become a product, so both are shaken even where they are
exact. Otherwise the errors are those that the shader itself makes, and the spread measures its accuracy.
"""

import math
import random
from collections.abc import Sequence

import numpy as np

from predraw.analysis.memory import root_of
from predraw.semantics import FloatLevel
from predraw.spirv import Builder, Capability, Decoration, ExecutionModel, Instruction, Op, StorageClass, Type
from predraw.spirv.interface import Place
from predraw.spirv.ir import CONSTANTS
from predraw.verifier.instrument.divergence import poison_divergent_derivatives
from predraw.verifier.instrument.editing import Controls, Copy, filled, replacing
from predraw.verifier.instrument.mirror import MIRROR_WORDS, add_mirror
from predraw.verifier.instrument.quotients import TO_WHOLE, is_constant, must_stay_exact

_MULTIPLIER, _ADDEND, _SCALE, _FUSED, _FLOAT_GARBAGE, _SLOPE, _GARBAGE, _SALT = range(MIRROR_WORDS, MIRROR_WORDS + 8)
_FLOAT_GARBAGES = (math.nan, 0.0, 6e4, -6e4, math.inf, 1.0, -math.inf)
_SLOPES = (0.0, 16.0, 1.0, 2.0, 3.0, -1.0, 0.5, -16.0, 4.0)
"""For a derivative or a level of detail that is undefined."""

_NOISE = {16: 2.0**-9, 32: 2.0**-21, 64: 2.0**-50}
"""The most relative error that an operand gets: two to four units in the last place."""
_TRAILING_BITS = {16: 18, 32: 12, 64: 12}
"""An operand whose 32-bit form ends in this many zero bits gets no error: sums and products of such are exact."""

_ROUNDED = frozenset(
    {
        *(Op.FAdd, Op.FSub, Op.FMul, Op.Dot, Op.VectorTimesScalar, Op.MatrixTimesScalar, Op.VectorTimesMatrix),
        *(Op.MatrixTimesVector, Op.MatrixTimesMatrix, Op.OuterProduct, Op.GlslFma, Op.GlslFMix, Op.GlslCross),
        *(Op.GlslDeterminant, Op.GlslReflect, Op.GlslFaceForward, Op.GroupNonUniformFAdd, Op.GroupNonUniformFMul),
    }
)
_APPROXIMATED: dict[int, float] = {
    **dict.fromkeys((Op.FDiv, Op.FMod, Op.FRem, Op.GlslSqrt, Op.GlslInverseSqrt, Op.GlslExp, Op.GlslExp2), 0),
    **dict.fromkeys((Op.GlslPow, Op.GlslLength, Op.GlslDistance, Op.GlslNormalize, Op.GlslRefract), 0),
    **dict.fromkeys((Op.GlslRadians, Op.GlslDegrees, Op.GlslSmoothStep, Op.GlslMatrixInverse, Op.GlslCosh), 0),
    **dict.fromkeys((Op.GlslUnpackUnorm4x8, Op.GlslUnpackSnorm4x8, Op.GlslUnpackUnorm2x16, Op.GlslUnpackSnorm2x16), 0),
    **dict.fromkeys((Op.GlslSin, Op.GlslCos, Op.GlslTan, Op.GlslLog, Op.GlslLog2, Op.GlslSinh, Op.GlslTanh), 2),
    **dict.fromkeys((Op.GlslAsinh, Op.GlslAcosh, Op.GlslAtanh), 2),
    # Mesa's polynomials for these are much coarser than a C library's, as Vulkan allows.
    **dict.fromkeys((Op.GlslAtan, Op.GlslAtan2), 32),
    **dict.fromkeys((Op.GlslAsin, Op.GlslAcos), 1024),
}
"""Operations that may be off even on exact operands, with their absolute error as a multiple of the noise."""
_DIVISIONS = (Op.FDiv, Op.FMod, Op.FRem)
_PICKING = (Op.GlslFMin, Op.GlslFMax, Op.GlslFClamp, Op.GlslStep, Op.GlslFSign)
"""Their result for NaN is undefined."""
_REGROUPED = (Op.FMul, Op.VectorTimesScalar)
_HUGE = 2.0**40
"""A product may take any order, and with a few factors of this size some orders overflow."""
_ALL_WHOLE = {16: 2.0**10, 32: 2.0**23, 64: 2.0**52}
"""From here up, a float has no bits left for a fraction."""
_SHIFTS = (Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic)
_CLAMPS = {Op.GlslFClamp: Op.FOrdGreaterThan, Op.GlslSClamp: Op.SGreaterThan, Op.GlslUClamp: Op.UGreaterThan}


def shake_controls(run: int, mirror: Sequence[int], *, exact: bool, is_salted: bool) -> bytes:
    """The shaken shader's buffer for one run. Under `exact`, rounding is left alone.

    If it `is_salted`, equal values get different errors at different instructions, in half of the runs.
    """
    # Runs come in pairs with opposite errors, so that a value on an edge falls to each side.
    rng = random.Random(run // 2)
    undefined = (choices[run % len(choices)] for choices in (_FLOAT_GARBAGES, _SLOPES))
    scale = 0 if exact else (-1) ** run
    floats = np.array([scale, 0 if run // 4 % 2 else scale, *undefined], "f4").view("u4")
    garbage = (0, 1, -1, rng.getrandbits(31), -rng.getrandbits(15))[run % 5] & 0xFFFFFFFF
    order = mirror if run % 4 == 3 else [0] * MIRROR_WORDS
    salt = is_salted and run // 2 % 2
    return np.array([*order, rng.getrandbits(32) | 1, rng.getrandbits(32), *floats, garbage, salt], "u4").tobytes()


def shake(copy: Copy, place: Place, level: FloatLevel) -> None:
    """Instrument `copy`, with its controls at `place`."""
    shaker = _Shaker(copy, Controls(copy, place), level)
    for instruction in copy.instructions():
        shaker.vary(instruction)
    poison_divergent_derivatives(copy, shaker.slope)
    shaker.poison_globals()
    add_mirror(copy, shaker.controls)


def pin(copy: Copy, level: FloatLevel) -> None:
    """Make equal shaders give equal results: zero the shared memory and, unless lenient, forbid regrouping."""
    for variable in copy.module.variables(StorageClass.Workgroup):
        if not variable.args and not variable.type.element.is_block:
            # The constant must come before the variable.
            variable.set_args([copy.module.null(variable.type.element)])
            copy.module.set_globals([*(value for value in copy.module.globals if value is not variable), variable])
    for instruction in copy.instructions() if level != FloatLevel.FAST else ():
        if instruction.type.is_float and (instruction.op in _ROUNDED or instruction.op in _APPROXIMATED):
            instruction.decorate(Decoration.NoContraction)


class _Shaker:
    def __init__(self, copy: Copy, controls: Controls, level: FloatLevel) -> None:
        self.controls = controls
        self._copy, self._module = copy, copy.module
        self._sites = random.Random(0)
        self._is_lenient, self._is_careful = level == FloatLevel.FAST, level == FloatLevel.DEFAULT
        # Decided before any instruction changes.
        divisions, sums = copy.find_all(*_DIVISIONS), copy.find_all(Op.FAdd, Op.FSub)
        self._exact_divisions = set(() if self._is_lenient else filter(must_stay_exact, divisions))
        self._ordered_sums = {total for total in sums if not (self._is_lenient or any(map(is_constant, total.args)))}
        self._has_halves = Capability.Float16 in copy.module.capabilities

    def vary(self, instruction: Instruction) -> None:
        op, module = instruction.op, self._module
        if op == Op.Variable:
            if not instruction.args:
                # After the controls, which go at the very start.
                garbage = self._control(instruction, _GARBAGE, module.int_type(signed=True))
                self._poison(Builder(module, garbage.next), instruction, garbage)
            return
        if op in TO_WHOLE and self._can_compute(instruction.type):
            with replacing(module, instruction) as (code, versions):
                versions.append(self._with_lost_fraction(code, instruction))
            return
        is_arithmetic = (op in _ROUNDED or op in _APPROXIMATED) and self._can_compute(instruction.type)
        # Only a sum's result is rounded. An error in its operands would excuse a cancellation that it does not have.
        is_ordered = is_arithmetic and instruction in self._ordered_sums and self._precision(instruction) > 16
        is_exact = instruction in self._exact_divisions
        if is_arithmetic and not is_ordered:
            self._shake_operands(instruction)
        picks = op in _PICKING and not self._is_lenient and self._can_compute(instruction.type)
        converts = op in (Op.ConvertFToS, Op.ConvertFToU, Op.FConvert)
        if not (is_arithmetic or picks or converts or op in _SHIFTS or op in _CLAMPS):
            return
        with replacing(module, instruction) as (code, versions):
            width = self._precision(instruction)
            if is_ordered or op in _APPROXIMATED or (op == Op.FConvert and self._may_skip_rounding(instruction)):
                width = 16 if op == Op.FConvert else width
                keep_exact = op == Op.FConvert or is_ordered or is_exact
                versions.append(self._noisy(code, instruction, width, keep_exact, _APPROXIMATED.get(op, 0)))
            if instruction.type.op != Op.TypeMatrix and (undefined := self._undefined(code, instruction)):
                versions.append(code.select(undefined, self._garbage(code, instruction.type), versions[-1]))
            if self._is_careful and op in _REGROUPED and instruction.type.width == 32:
                overflows = self._may_overflow(code, instruction)
                versions.append(code.select(overflows, self._garbage(code, instruction.type), versions[-1]))
            if picks or (is_arithmetic and op in _APPROXIMATED and op != Op.FDiv and not self._is_lenient):
                for arg in dict.fromkeys(arg for arg in instruction.args if arg.type is instruction.type):
                    if arg.op not in CONSTANTS and arg.type.op != Op.TypeMatrix:
                        is_nan = code.compare(Op.FUnordNotEqual, arg, arg)
                        versions.append(code.select(is_nan, self._garbage(code, arg.type), versions[-1]))

    def poison_globals(self) -> None:
        code, _ = self._copy.wrap()
        garbage = self._control(code.anchor, _GARBAGE, self._module.int_type(signed=True))
        # A tessellation control shader's invocations share their outputs.
        is_shared = self._module.entry_points[0].model == ExecutionModel.TessellationControl
        for variable in self._module.variables(StorageClass.Private, *(() if is_shared else (StorageClass.Output,))):
            is_used = any(user.block.function in self._copy.functions for user in variable.users)
            # A built-in block has members that may not be touched without a capability.
            if is_used and not variable.args and not variable.type.element.has(Decoration.BuiltIn, 0):
                self._poison(code, variable, garbage)

    def slope(self, code: Builder, type: Type) -> Instruction:
        return self._control(code.anchor, _SLOPE, type)

    def _poison(self, code: Builder, variable: Instruction, garbage: Instruction) -> None:
        if value := filled(code, variable.type.element, garbage):
            code.store(variable, value)

    def _shake_operands(self, instruction: Instruction) -> None:
        code, width = Builder(self._module, instruction), self._precision(instruction)
        # A remainder is discontinuous where the quotient is whole, as for 6.0 and 3.0, so exact operands get noise too.
        keep_exact = instruction.op not in (Op.FMod, Op.FRem) or instruction in self._exact_divisions
        operands = [arg for arg in dict.fromkeys(instruction.args) if self._can_compute(arg.type)]
        noisy = {arg: self._noisy(code, arg, width, keep_exact) for arg in operands}
        instruction.set_args([noisy.get(arg, arg) for arg in instruction.args])

    def _noisy(
        self, code: Builder, value: Instruction, width: int, keep_exact: bool, absolute: float = 0
    ) -> Instruction:
        """`value` with an error that depends on its bits alone, so that equal values stay equal."""
        module, type = self._module, value.type
        if type.op == Op.TypeMatrix:
            columns = [self._noisy(code, column, width, keep_exact, absolute) for column in code.parts(value)]
            return code.construct(type, columns)
        floats = module.vector_type(module.float_type(), type.components)
        words = module.vector_type(self._copy.word, type.components)
        bits = code.bitcast(_converted(code, value, floats), words)
        mixed = code.binary(Op.BitwiseXor, bits, code.binary(Op.ShiftRightLogical, bits, 15))
        mixed = code.binary(Op.IAdd, mixed, self._control(code.anchor, _ADDEND, words))
        if not self._is_lenient:
            salt = code.binary(Op.IMul, self._control(code.anchor, _SALT, words), self._sites.getrandbits(32))
            mixed = code.binary(Op.BitwiseXor, mixed, salt)
        mixed = code.binary(Op.IMul, mixed, self._control(code.anchor, _MULTIPLIER, words))
        if keep_exact:
            is_exact = code.compare(Op.IEqual, code.binary(Op.BitwiseAnd, bits, (1 << _TRAILING_BITS[width]) - 1), 0)
            mixed = code.select(is_exact, module.constant(words, 0), mixed)
        scale = module.float_constant(floats, _NOISE[width] / 2**31)
        scale = code.binary(Op.FMul, scale, self._control(code.anchor, _SCALE, floats))
        error = _converted(code, code.binary(Op.FMul, code.emit(Op.ConvertSToF, floats, mixed), scale), type)
        result = code.binary(Op.FMul, value, code.binary(Op.FAdd, error, module.float_constant(type, 1)))
        if absolute:
            shift = code.binary(Op.FMul, error, module.float_constant(type, absolute if width > 16 else 1))
            result = code.binary(Op.FAdd, result, shift)
        # Without this, the driver could reassociate the error away.
        result.decorate(Decoration.NoContraction)
        return result

    def _with_lost_fraction(self, code: Builder, whole: Instruction) -> Instruction:
        """Perturb the rounding of a float too large to have a fraction.

        Noise on the operands leaves `a * b - floor(a * b)` at 0 there, but a driver that fuses it gets a remainder.
        Another driver does not, so only half of the runs get one: the others show what else moves beside a 0.
        """
        module, type = self._module, whole.type
        floats = module.vector_type(module.float_type(), type.components)
        scale = _converted(code, self._control(code.anchor, _FUSED, floats), type)
        size = code.binary(Op.FMul, whole.args[0], scale)
        limit = module.float_constant(type, _ALL_WHOLE[type.width])
        is_large = code.compare(Op.FOrdGreaterThanEqual, code.emit(Op.GlslFAbs, type, size), limit)
        error = code.binary(Op.FMul, size, module.float_constant(type, _NOISE[type.width]))
        return code.select(is_large, code.binary(Op.FAdd, whole, error), whole)

    def _may_overflow(self, code: Builder, product: Instruction) -> Instruction:
        """Only in salted runs: large offsets are there to cancel, but they also get multiplied by one another."""
        type = product.type
        factors = (code.splat(arg, type.components) if arg.type is not type else arg for arg in product.args)
        size = code.emit(Op.GlslFMax, type, *(code.emit(Op.GlslFAbs, type, factor) for factor in factors))
        is_huge = code.compare(Op.FOrdGreaterThan, size, self._module.float_constant(type, _HUGE))
        return code.binary(Op.LogicalAnd, is_huge, self._control(code.anchor, _SALT, is_huge.type))

    def _undefined(self, code: Builder, instruction: Instruction) -> Instruction | None:
        """The condition under which Vulkan promises nothing of the result."""
        op, args, module = instruction.op, instruction.args, self._module
        booleans = module.vector_type(module.bool_type(), instruction.type.components)
        if op in _SHIFTS:
            is_known = args[1].integer is not None and args[1].integer < args[0].type.width
            return None if is_known else code.compare(Op.UGreaterThanEqual, args[1], args[0].type.width)
        if op in _CLAMPS:
            return code.compare(_CLAMPS[op], args[1], args[2])
        if op == Op.FConvert or op in _PICKING:
            return None
        if op in (Op.ConvertFToS, Op.ConvertFToU):
            top = 2.0 ** (instruction.type.width - (op == Op.ConvertFToS))
            low, high = (module.float_constant(args[0].type, at) for at in (-top if op == Op.ConvertFToS else -1, top))
            below = code.compare(Op.FUnordLessThanEqual, args[0], low)
            return code.binary(Op.LogicalOr, below, code.compare(Op.FUnordGreaterThanEqual, args[0], high))
        if op == Op.GlslSmoothStep:
            return code.compare(Op.FOrdEqual, args[0], args[1])
        is_nan = code.emit(Op.IsNan, booleans, instruction)
        if op == Op.FDiv:
            return code.binary(Op.LogicalOr, is_nan, code.compare(Op.FOrdEqual, args[1], 0))
        if op in (Op.GlslPow, Op.GlslAtan2):
            # Besides, pow(x < 0, y) has a value in some libraries, and the sign of zero decides atan(0, x < 0).
            at_zero = code.compare(Op.FOrdEqual, args[0], 0), code.compare(Op.FOrdLessThanEqual, args[1], 0)
            also = code.compare(Op.FOrdLessThan, args[0], 0) if op == Op.GlslPow else is_nan
            return code.binary(Op.LogicalOr, also, code.binary(Op.LogicalAnd, *at_zero))
        return is_nan

    def _garbage(self, code: Builder, type: Type) -> Instruction:
        module = self._module
        if type.is_float:
            floats = module.vector_type(module.float_type(), type.components)
            return _converted(code, self._control(code.anchor, _FLOAT_GARBAGE, floats), type)
        garbage = self._control(code.anchor, _GARBAGE, module.int_type(signed=True))
        return filled(code, type, garbage) or module.null(type)

    def _control(self, place: Instruction, index: int, type: Type) -> Instruction:
        return self.controls.read(place.block.function, index, type)

    def _can_compute(self, type: Type) -> bool:
        return type.is_float and (type.width > 16 or self._has_halves)

    def _precision(self, instruction: Instruction) -> int:
        return 16 if instruction.has(Decoration.RelaxedPrecision) else instruction.type.width

    def _may_skip_rounding(self, conversion: Instruction) -> bool:
        """Whether it widens a half that never left the shader, which a driver may have kept wide all along."""
        source = conversion.args[0]
        if not (self._has_halves and source.type.width == 16 and conversion.type.is_float):
            return False
        is_local = root_of(source.args[0]).type.storage_class == StorageClass.Function if source.args else False
        return source.op != Op.Load or is_local


def _converted(code: Builder, value: Instruction, type: Type) -> Instruction:
    return value if value.type is type else code.emit(Op.FConvert, type, value)
