"""Loops whose trip count the driver will know, and so may unroll."""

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


def _count(loop: Construct, test: Instruction, leaves_if: bool) -> Count | None:
    condition = test.args[0]
    while condition.op == Op.LogicalNot:
        condition, leaves_if = condition.args[0], not leaves_if
    if condition.op not in _COMPARISONS:
        return None
    kind, relation = _COMPARISONS[condition.op]
    for side, (moving, bound) in enumerate((condition.args, condition.args[::-1])):
        counter = moving.args[0] if moving.op in _STEPS else moving
        if counter.op != Op.Phi or counter.block is not loop.header or len(counter.args) != 4:
            continue
        start, update = counter.args[::2]
        if start.op in _STEPS and start.args[0] is counter:
            start, update = update, start
        if update.op not in _STEPS or update.args[0] is not counter or moving not in (counter, update):
            continue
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
            seen = value if moving is counter else stepped
            if (relation(limit, seen) if side else relation(seen, limit)) == leaves_if:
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
