"""Finds the uniforms that a shader only compares with constants, or counts a loop up to.

A branch on one is cheap, since every invocation goes the same way. What it saves to know the value is the test, the
loop's counting, and the other side of a branch so short that drivers run both.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from predraw.advice.waste import Scope, Waste
from predraw.analysis.structure import Construct
from predraw.analysis.uniformity import UNIFORM
from predraw.passes.preamble.blockers import Blocker
from predraw.passes.specialize.members import unambiguous_name
from predraw.passes.specialize.memory import Location, locate
from predraw.semantics import PURE
from predraw.spirv import Instruction, Op
from predraw.support.graphs import reachable

_FLATTENED_BELOW = 16.0
"""A judgement: the cost of a branch's sides together, below which a driver runs both and selects."""
_TO_FLOAT = (Op.ConvertSToF, Op.ConvertUToF)


def find_picking_uniforms(scope: Scope) -> Iterator[Waste]:
    for member, reads in _reads_by_member(scope).items():
        steps = reachable(reads, lambda value: _next_steps(scope, value))
        tests = [step for step in steps if step.type.is_bool or step.op == Op.Switch]
        ends = list(dict.fromkeys(end for test in tests for end in _choices(test)))
        loops = [loop for end in ends if (loop := _loop_left_by(scope, end))]
        is_pick = all(_is_only_tested(scope, step, steps, is_count=bool(loops)) for step in steps)
        if not is_pick or not ends or not (origin := reads[0].origin):
            continue
        selections = [_selection(scope, end) for end in ends if not _loop_left_by(scope, end)]
        saving = sum(map(scope.prices.in_shader, steps)) + sum(saving for saving, _ in selections)
        steered = [*loops, *(construct for _, construct in selections if construct)]
        counting = scope.prices.storage.branch + scope.prices.varying.costs.integer
        saving += sum(counting * scope.prices.weight(loop.header.terminator) for loop in dict.fromkeys(loops))
        message = "only sets a trip count, so the loop cannot be unrolled" if loops else "only picks between paths"
        yield Waste(
            "uniform-branch",
            origin,
            saving,
            {origin: saving, **{step.origin: 0.0 for step in tests if step.origin != origin}},
            message,
            "make it a specialization constant, or compile a variant for each value",
            step="",
            needs_storage=False,
            needs=(Blocker("its value is not known", f"--assume {unambiguous_name(member, scope.module)}=VALUE"),),
            reach=_cost(scope, *steered),
        )


def _reads_by_member(scope: Scope) -> dict[Location, list[Instruction]]:
    """The values that are a scalar of a uniform block. A vector that is also used whole has none."""
    reads: dict[Location, list[Instruction]] = defaultdict(list)
    wholes: set[Location] = set()
    for load in scope.function.find_all(Op.Load):
        if not load.type.width or not scope.uniformity.is_uniform(load) or scope.prices.defaults.is_idle(load):
            continue
        member, is_exact = locate(load) or (None, False)
        if member is None or not is_exact:
            continue
        if load.type.is_scalar:
            reads[member].append(load)
        elif load.type.op == Op.TypeVector and all(user.op == Op.CompositeExtract for user in load.users):
            for user in load.users:
                reads[member.child(user.literals[0])].append(user)
        else:
            wholes.update(member.words())
    return {member: values for member, values in reads.items() if member not in wholes}


def _is_counter(value: Instruction) -> bool:
    return value.op == Op.Phi and value.block.continue_target is not None and value.type.is_integer


def _next_steps(scope: Scope, value: Instruction) -> Iterable[Instruction]:
    """The users that lead on to a test: those whose other operands are constants, or a counter in the test itself."""
    if value.type.is_bool or value.op == Op.Switch:
        return ()
    states = scope.uniformity.states

    def is_fixed(operand: Instruction, user: Instruction) -> bool:
        return not states.get(operand, UNIFORM) & UNIFORM or (user.type.is_bool and _counts_alike(operand))

    def _counts_alike(operand: Instruction) -> bool:
        return _is_counter(operand) and all(arg in states or operand in arg.args for arg in operand.args[::2])

    return [
        user
        for user in value.users
        if user.op == Op.Switch
        or (user.op in PURE and user.type.is_scalar and all(arg is value or is_fixed(arg, user) for arg in user.args))
    ]


def _is_only_tested(scope: Scope, step: Instruction, steps: Iterable[Instruction], *, is_count: bool) -> bool:
    """A count may also start its loop's counter, and as a float divide the sum that the loop makes."""
    if step.type.is_bool or step.op == Op.Switch or (is_count and step.type.is_float):
        return True
    return all(
        user in steps
        or scope.prices.defaults.is_idle(user)
        or (is_count and (user.op in _TO_FLOAT or _is_counter(user)))
        for user in step.users
    )


def _choices(test: Instruction) -> list[Instruction]:
    """The branches and selects that a test has a say in."""
    found = reachable([test], lambda value: value.users if value.type.is_bool else ())
    return [value for value in found if value.op in (Op.BranchConditional, Op.Switch, Op.Select)]


def _loop_left_by(scope: Scope, choice: Instruction) -> Construct | None:
    if choice.op != Op.BranchConditional:
        return None
    loop = next(scope.uniformity.structure.loops_around(choice.block), None)
    exits = (block for target in choice.block.successors for block in (target, *target.successors[:1]))
    return loop if loop and loop.merge in exits and not scope.uniformity.is_per_draw(choice.args[0]) else None


def _selection(scope: Scope, choice: Instruction) -> tuple[float, Construct | None]:
    """What it saves to know which way a choice goes, and the code that it chooses among."""
    prices, construct = scope.prices, scope.uniformity.structure.headed_by.get(choice.block)
    if choice.op == Op.Select or construct is None or prices.defaults.is_idle(choice.args[0]):
        return prices.in_shader(choice), None
    cost, weight = _cost(scope, construct), prices.weight(choice)
    selects = sum(phi.type.components for phi in construct.merge.phis()) * prices.varying.costs.select * weight
    return (cost / 2 + selects if cost < _FLATTENED_BELOW * weight else prices.storage.branch * weight), construct


def _cost(scope: Scope, *constructs: Construct) -> float:
    blocks_of = scope.uniformity.structure.blocks
    blocks = dict.fromkeys(block for each in constructs for block in blocks_of(each) if block is not each.header)
    return sum(scope.prices.in_shader(value) for block in blocks for value in block if value.args)
