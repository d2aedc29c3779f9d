"""Which instructions must not see a known value.

Leaving our own rules out is not enough. A driver that sees the constant drops `x * 0` and regroups sums by itself, so
a protected instruction goes on reading the value from memory.
"""

from collections.abc import Collection, Container, Iterable

from predraw.analysis.jumps import find_jumps
from predraw.analysis.liveness import computed_from
from predraw.analysis.positions import OutputRoles, position_expression
from predraw.analysis.precision import controlled_widths, feeding_outputs, feeding_precise
from predraw.analysis.structure import Structure
from predraw.passes.context import Context
from predraw.semantics import MOVES, PRODUCTS, PURE, SUMS, FloatLevel
from predraw.semantics.scalars import MANTISSA_BITS
from predraw.spirv import NO_BLOCK, Decoration, Function, Instruction, Op, float_to_bits
from predraw.support.graphs import reachable

_CHOICES = MOVES | {Op.Phi, Op.Select}
_SCALINGS = _CHOICES | PRODUCTS | {Op.FNegate, Op.FDiv}


class Protection:
    def __init__(self, stage: Context, function: Function, roles: OutputRoles) -> None:
        module = stage.module
        self.level = stage.settings.float_level
        self.frozen = feeding_outputs(module, roles.invariant)
        """What feeds a position or an invariant output, of which another shader must get the same bits."""
        self._controlled_widths = controlled_widths(module)
        self._strict = feeding_precise(function)
        self._showing: Collection[Instruction] = ()
        self._jumping: Collection[Instruction] = ()
        if self.level < FloatLevel.FAST:
            self.frozen |= position_expression(module, roles.positions)
            self._showing = _showing_special_floats(function)
            self._jumping = find_jumps(module, Structure(function)).certain if function.find_all(Op.FDiv) else ()

    def may_rewrite(self, value: Instruction) -> bool:
        """Whether a known operand may change how a value is computed."""
        return not self._obstacle(value) and value not in self._showing

    def refusal(self, user: Instruction, operand: Instruction, bits: Collection[int]) -> str:
        """Why an operand may not become a constant with these bits in its scalars. Empty if it may."""
        carriers = reachable([user] * (user.op in MOVES), _moving_users)
        uses = [(user, operand), *((later, move) for move in carriers for later in move.users)]
        return next(filter(None, (self._direct_refusal(*use, bits) for use in uses)), "")

    def _direct_refusal(self, user: Instruction, operand: Instruction, bits: Collection[int]) -> str:
        type = operand.type
        if (obstacle := self._obstacle(user)) or not type.is_float or self.level == FloatLevel.FAST:
            return obstacle
        magnitudes = [number % (1 << type.width - 1) for number in bits]
        if user in self._showing and not all(magnitudes):
            return "the shader would show a NaN, an infinity or the sign of a zero"
        # Either of two constants in a sum may be there to cancel a term.
        if user.op in SUMS and any(magnitudes) and _is_in_longer_sum(user):
            return "a driver would regroup the long sum that it is in"
        is_one = all(number == float_to_bits(1, type.width) for number in magnitudes)
        vanishes = (is_one and user.op in PRODUCTS) or (not any(magnitudes) and user.op in SUMS)
        if vanishes and _hides_rounding_error(user, operand):
            return "it keeps a driver from cancelling the terms that find a sum's rounding error"
        is_divisor = user.op == Op.FDiv and user.args[1] is operand and user in self._jumping
        if is_divisor and any(number % (1 << MANTISSA_BITS[type.width]) for number in bits):
            return "a driver would multiply by its reciprocal, and the quotient reaches a step"
        return ""

    def _obstacle(self, value: Instruction) -> str:
        if value in self.frozen:
            return "it feeds a position or an invariant output"
        if self._controlled_widths and any(
            part.type.is_float and part.type.width in self._controlled_widths for part in (value, *value.args)
        ):
            return "the module sets float controls for its width"
        if not value.type.is_float:
            return ""
        if self.level == FloatLevel.EXACT:
            return "--exact keeps the operands of float operations"
        if value in self._strict or (value.decorations and value.has(Decoration.FPFastMathMode)):
            return "it is precise"
        return ""


def _showing_special_floats(function: Function) -> set[Instruction]:
    """The values in which the shader can tell `x * 0` from 0, or `x + 0` from `x`, and evidently means to."""
    tested = [test.args[0] for test in function.find_all(Op.IsNan, Op.IsInf)]
    comparisons = function.find_all(Op.FOrdEqual, Op.FUnordNotEqual)
    tested += (test.args[0] for test in comparisons if test.args[0] is test.args[1])
    signed = [arg for angle in function.find_all(Op.GlslAtan2) for arg in angle.args]
    casts = (cast for cast in function.find_all(Op.Bitcast) if cast.args[0].type.is_float)
    signed += (cast.args[0] for cast in casts if any(user.op not in (*_CHOICES, Op.Bitcast) for user in cast.users))
    divisors = [quotient.args[1] for quotient in function.find_all(Op.FDiv)]
    return computed_from(tested) | _through(signed, PURE | {Op.Phi}) | _through(divisors, _SCALINGS)


def _through(values: Iterable[Instruction], ops: Container[int]) -> set[Instruction]:
    """The floats of these opcodes that reach the values by way of one another."""

    def passing(candidates: Iterable[Instruction]) -> list[Instruction]:
        return [
            value for value in candidates if value.op in ops and value.type.is_float and value.block is not NO_BLOCK
        ]

    return set(reachable(passing(values), lambda value: passing(value.args)))


def _moving_users(value: Instruction) -> list[Instruction]:
    return [user for user in value.users if user.op in MOVES]


def _is_in_longer_sum(total: Instruction) -> bool:
    operands = reachable(total.args, lambda value: value.args if value.op in MOVES else ())
    users = reachable(total.users, lambda value: value.users if value.op in MOVES else ())
    return any(value.op in SUMS for value in (*operands, *users))


def _hides_rounding_error(identity: Instruction, known: Instruction) -> bool:
    """Whether one term is both added and subtracted around an operation that would vanish: `(a + b) * one - a`.

    That is how two floats are made to hold one number, and the uniform is there so that no compiler sees through it.
    """

    def operands(value: Instruction) -> list[Instruction]:
        is_transparent = value.op in SUMS or value.op == Op.FNegate or (value.op in PRODUCTS and known in value.args)
        return [arg for arg in value.args if arg is not known] if is_transparent else []

    def later(value: Instruction) -> list[Instruction]:
        return [user for user in value.users if value in operands(user)]

    for total in (value for value in reachable([identity], later) if not later(value)):
        terms = [term for value in reachable([total], operands) for term in operands(value)]
        # A driver merges two loads of one input, as we do not.
        if len({term.args[0] if term.op == Op.Load else term for term in terms}) < len(terms):
            return True
    return False
