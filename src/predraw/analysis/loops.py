"""Loops whose trip count the driver will know, and so may unroll."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

from predraw.analysis.structure import Construct, Structure
from predraw.spirv import Block, Instruction, Op, bits_to_float, float_to_bits, to_signed

MAX_COUNTED_TRIPS = 256

_Relation = Callable[[float, float], bool]
_RELATIONS: dict[str, _Relation] = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
}
_COMPARISONS: dict[int, tuple[str, _Relation]] = {
    getattr(Op, kind + name): (kind, relation)
    for kind in ("I", "S", "U", "FOrd", "FUnord")
    for name, relation in _RELATIONS.items()
    if hasattr(Op, kind + name)
}
_STEPS = {Op.IAdd: 1, Op.ISub: -1, Op.FAdd: 1, Op.FSub: -1}
# By the comparison's kind, since a minimum of the other signedness limits nothing.
_MINIMA = {"S": (Op.GlslSMin,), "U": (Op.GlslUMin,), "F": (Op.GlslFMin, Op.GlslNMin)}
_CLAMPS = {"S": (Op.GlslSClamp,), "U": (Op.GlslUClamp,), "F": (Op.GlslFClamp, Op.GlslNClamp)}


class _Comparison(NamedTuple):
    """A loop's exit, where it compares a counter that steps by addition with a bound."""

    counter: Instruction
    start: Instruction
    update: Instruction
    bound: Instruction
    kind: str
    sees_update: bool
    leaves: _Relation
    """Of the counter and the bound."""


class Count(NamedTuple):
    """`test` stays in the loop `trips` times, and then leaves it. Other exits may leave sooner."""

    counter: Instruction
    test: Instruction
    trips: int
    specialized: bool
    """Whether `trips` rests on a specialization constant's default, which makes it an estimate."""
    bits: tuple[int, ...] | None
    """Of the counter in each trip, with the one that leaves. None if a step rounds, which devices do differently."""


def count_trips(structure: Structure, loop: Construct) -> Count | None:
    """The count of a loop that compares a counter, which steps by a constant, with a constant."""
    tests = (exit for exit in exit_tests(loop) if _runs_every_trip(structure, loop, exit[0]))
    counts = (_count(loop, test, leaves_if) for test, leaves_if in tests)
    return min(filter(None, counts), key=lambda count: count.trips, default=None)


def most_trips(structure: Structure, loop: Construct) -> int | None:
    """An estimate, which also covers long loops and those whose bound has a ceiling, as `min(n, 24)` has."""
    if count := count_trips(structure, loop):
        return count.trips
    return min((trips for _, trips in bounds_of(structure, loop)), default=None)


def bounds_of(structure: Structure, loop: Construct) -> Iterator[tuple[Instruction, int]]:
    """Each value that ends a loop and has a constant limit, with the most trips that the limit allows."""
    for test, leaves_if in exit_tests(loop):
        if not _runs_every_trip(structure, loop, test):
            continue
        for comparison in _comparisons(loop, test, leaves_if):
            kind, update = comparison.kind, comparison.update
            start, step = _number(comparison.start, kind), _number(update.args[1], kind)
            if start is None or not step:
                continue
            step *= _STEPS[update.op]
            limit = _number(comparison.bound, kind)
            limit = _ceiling(structure, comparison.bound, kind) if limit is None and step > 0 else limit
            if limit is not None and 0 <= (trips := (limit - start) / step) < math.inf:
                yield comparison.bound, math.ceil(trips)


def _ceiling(structure: Structure, value: Instruction, kind: str) -> float | None:
    """The constant in `min(n, 24)`, in `clamp(n, 1, 24)` or in `n < 24 ? n : 24`."""
    while value.op == Op.Bitcast and value.args[0].type.is_integer == value.type.is_integer:
        value = value.args[0]
    limits: list[Instruction] = []
    if value.op in _MINIMA.get(kind[0], ()):
        limits = value.args
    elif value.op in _CLAMPS.get(kind[0], ()):
        limits = value.args[2:]
    elif (choice := choice_of(structure, value)) and choice[0].op in _COMPARISONS:
        condition, if_true, if_false = choice
        is_less = _COMPARISONS[condition.op][1](0, 1)
        if condition.args == ([if_true, if_false] if is_less else [if_false, if_true]):
            limits = [if_true, if_false]
    return min((number for limit in limits if (number := _number(limit, kind)) is not None), default=None)


def choice_of(structure: Structure, value: Instruction) -> tuple[Instruction, Instruction, Instruction] | None:
    """The condition and the two values of a select, or of the phi after an `if` with one block to an arm."""
    if value.op == Op.Select:
        return value.args[0], value.args[1], value.args[2]
    selection = structure.merged_at.get(value.block) if value.op == Op.Phi else None
    if selection is None or selection.is_loop or selection.header.terminator.op != Op.BranchConditional:
        return None
    condition, *arms = selection.header.terminator.args
    by_arm = {value.block if source is selection.header else source: option for option, source in value.incoming()}
    if_true, if_false = (by_arm.get(arm.block) for arm in arms)
    return (condition, if_true, if_false) if if_true and if_false else None


def exit_tests(loop: Construct) -> Iterator[tuple[Instruction, bool]]:
    """Each conditional branch that leaves a loop, with the value of its condition for which it does."""
    for exit in loop.merge.predecessors:
        test, leaves_by = exit.terminator, loop.merge
        if test.op == Op.Branch and len(exit.predecessors) == 1:
            test, leaves_by = exit.predecessors[0].terminator, exit
        if test.op == Op.BranchConditional:
            yield test, test.args[1] is leaves_by


def _runs_every_trip(structure: Structure, loop: Construct, test: Instruction) -> bool:
    around, position = structure.around.get(test.block), structure.index.get(test.block, -1)

    def is_skipped_to(target: Block) -> bool:
        return any(structure.index.get(block, position) < position for block in target.predecessors)

    # Slang puts a loop's body in a switch with one case, and spells `continue` as a break from that.
    while around and not around.is_loop and len(around.header.successors) == 1 and not is_skipped_to(around.merge):
        around = around.parent
    if around is not loop or loop.continue_target is None:
        return False
    return position >= structure.index[loop.continue_target] or not is_skipped_to(loop.continue_target)


def _comparisons(loop: Construct, test: Instruction, leaves_if: bool) -> Iterator[_Comparison]:
    condition = test.args[0]
    while condition.op == Op.LogicalNot:
        condition, leaves_if = condition.args[0], not leaves_if
    if condition.op not in _COMPARISONS:
        return
    kind, relation = _COMPARISONS[condition.op]
    sides: tuple[_Relation, ...] = (
        lambda seen, limit: relation(seen, limit) == leaves_if,
        lambda seen, limit: relation(limit, seen) == leaves_if,
    )
    for leaves, (moving, bound) in zip(sides, (condition.args, condition.args[::-1]), strict=True):
        counter = moving.args[0] if moving.op in _STEPS else moving
        if counter.op != Op.Phi or counter.block is not loop.header or len(counter.args) != 4:
            continue
        start, update = counter.args[::2]
        if start.op in _STEPS and start.args[0] is counter:
            start, update = update, start
        if update.op in _STEPS and update.args[0] is counter and moving in (counter, update):
            yield _Comparison(counter, start, update, bound, kind, moving is update, leaves)


def _count(loop: Construct, test: Instruction, leaves_if: bool) -> Count | None:
    for counter, start, update, bound, kind, sees_update, leaves in _comparisons(loop, test, leaves_if):
        inputs = (start, update.args[1], bound)
        value, step, limit = (_number(operand, kind) for operand in inputs)
        if value is None or step is None or limit is None:
            continue
        width, is_float = counter.type.width, counter.type.is_float
        bits, is_exact = [], True
        for trips in range(MAX_COUNTED_TRIPS + 1):
            bits.append(float_to_bits(value, width) if is_float else int(value) % (1 << width))
            stepped = _wrap(value + _STEPS[update.op] * step, kind, width)
            is_exact &= not is_float or _is_exact_sum(value, _STEPS[update.op] * step, stepped)
            if leaves(stepped if sees_update else value, limit):
                is_specialized = any(operand.op == Op.SpecConstant for operand in inputs)
                return Count(counter, test, trips, is_specialized, tuple(bits) if is_exact else None)
            value = stepped
    return None


def _is_exact_sum(left: float, right: float, total: float) -> bool:
    return total - left == right and total - right == left


def _number(value: Instruction, kind: str) -> float | None:
    if value.op not in (Op.Constant, Op.SpecConstant):
        return None
    bits = sum(word << 32 * at for at, word in enumerate(value.literals))
    width = value.type.width
    return bits_to_float(bits, width) if kind.startswith("F") else _wrap(bits, kind, width)


def _wrap(value: float, kind: str, width: int) -> float:
    if kind.startswith("F"):
        return bits_to_float(float_to_bits(value, width), width)
    bits = int(value) & ((1 << width) - 1)
    return to_signed(bits, width) if kind == "S" else bits
