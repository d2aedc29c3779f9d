"""What a driver makes of a function once the specialization constants have their default values.

The application may choose other values, so this only ever decides what is worth doing, never what is legal.
"""

from typing import NamedTuple

from predraw.analysis.liveness import effects
from predraw.analysis.loops import count_trips
from predraw.analysis.structure import Structure
from predraw.semantics import DIVISIONS, PURE, fold
from predraw.spirv import NO_BLOCK, Block, Function, Instruction, Module, Op
from predraw.spirv.ir import BRANCHES, CONSTANTS, SPEC_CONSTANTS
from predraw.support.graphs import reachable

_PLAIN_FORMS = {
    Op.SpecConstant: Op.Constant,
    Op.SpecConstantTrue: Op.ConstantTrue,
    Op.SpecConstantFalse: Op.ConstantFalse,
    Op.SpecConstantComposite: Op.ConstantComposite,
}
_ABSORBING = {Op.IMul: 0, Op.BitwiseAnd: 0, Op.FMul: 0, Op.LogicalAnd: 0, Op.LogicalOr: 1}
_NEUTRAL = {Op.IAdd: 0, Op.BitwiseOr: 0, Op.IMul: 1, Op.LogicalAnd: 1, Op.LogicalOr: 0}


class Defaults(NamedTuple):
    dead: set[Instruction]
    equals: dict[Instruction, Instruction]
    """The constant, or the earlier value, that each folded instruction comes to."""

    def is_idle(self, value: Instruction) -> bool:
        return value in self.dead or value in self.equals

    def is_constant(self, value: Instruction) -> bool:
        return self.equals.get(value, value).op in CONSTANTS


def specialize(module: Module, function: Function, structure: Structure) -> Defaults:
    constants = [value for value in module.globals if value.op in SPEC_CONSTANTS]
    if not any(value.users for value in constants):
        return Defaults(set(), {})
    folding = _Folding(module, structure)
    for value in constants:
        folding.specialize(value)
    for block in structure.order:
        folding.visit(block)
    return Defaults(set(function.instructions()) - folding.needed_by(effects(function)), folding.equals)


class _Folding:
    def __init__(self, module: Module, structure: Structure) -> None:
        self.equals: dict[Instruction, Instruction] = {}
        self._module = module
        self._structure = structure
        self._targets: dict[Block, list[Block]] = {}
        """Where each block that can run may go."""
        self._reached = {structure.order[0]}
        self._early_exits: dict[Instruction, Block] = {}

    def specialize(self, value: Instruction) -> None:
        args = [self.equals.get(arg, arg) for arg in value.args]
        if value.op == Op.SpecConstantOp:
            self._fold(value, value.literals[0], args, value.literals[1:])
        elif value.op in _PLAIN_FORMS and all(arg.op in CONSTANTS for arg in args):
            self.equals[value] = self._module.value(_PLAIN_FORMS[value.op], value.type, args, value.literals)

    def visit(self, block: Block) -> None:
        if block not in self._reached:
            return
        equals, is_header = self.equals, block.continue_target is not None
        if is_header:
            loop = self._structure.headed_by[block]
            if (count := count_trips(self._structure, loop)) and count.trips == 0 and loop.merge in count.test.args:
                self._early_exits[count.test] = loop.merge
        value: Instruction = block
        while (value := value.next) is not block:
            if value.op == Op.Phi:
                if not is_header and len(choices := {equals.get(arg, arg) for arg in self._choices(value)}) == 1:
                    # Drivers give an undefined value whatever lets them fold its users.
                    only = choices.pop()
                    equals[value] = self._module.null(only.type) if only.op == Op.Undef and only.type.width else only
            elif value.op in PURE and not equals.keys().isdisjoint(value.args):
                self._fold(value, value.op, [equals.get(arg, arg) for arg in value.args], value.literals)
        self._targets[block] = self._branch_targets(block)
        self._reached.update(self._targets[block])

    def needed_by(self, roots: list[Instruction]) -> set[Instruction]:
        roots = [root for root in roots if root.block in self._reached]
        roots += (block.terminator.args[0] for block, targets in self._targets.items() if len(targets) > 1)
        return set(reachable(roots, self._operands))

    def _operands(self, value: Instruction) -> list[Instruction]:
        if value in self.equals:
            return [self.equals[value]]
        return [] if value.block is NO_BLOCK else self._choices(value) if value.op == Op.Phi else value.args

    def _choices(self, phi: Instruction) -> list[Instruction]:
        return [value for value, source in phi.incoming() if phi.block in self._targets.get(source, ())]

    def _branch_targets(self, block: Block) -> list[Block]:
        branch = block.terminator
        if branch in self._early_exits:
            return [self._early_exits[branch]]
        if branch.op not in BRANCHES or (known := _number(self.equals.get(branch.args[0], branch))) is None:
            return block.successors
        if branch.op == Op.BranchConditional:
            return [branch.args[2 - known].block]
        if len(branch.literals) != len(branch.args) - 2:
            return block.successors
        return [dict(zip(branch.literals, branch.args[2:], strict=True)).get(known, branch.args[1]).block]

    def _fold(self, value: Instruction, op: int, args: list[Instruction], literals: tuple[int, ...]) -> None:
        result = None
        if all(arg.op in CONSTANTS for arg in args):
            # Its operands are set afterwards, so that it does not become their user.
            probe = Instruction(op, value.type, [], literals)
            probe.args = args
            result = fold(self._module, probe, floats=True) if value.type.width else None
        elif op == Op.Select and (condition := _number(args[0])) is not None:
            result = args[2 - condition]
        elif op in _ABSORBING or op in _NEUTRAL:
            for known, other in (args, args[::-1]):
                if (number := _number(known)) is not None and number in (_ABSORBING.get(op), _NEUTRAL.get(op)):
                    result = known if number == _ABSORBING.get(op) else other
        elif op in DIVISIONS:
            result = next((arg for arg in args if _number(arg) == 0), None)
        if result is not None:
            self.equals[value] = result


def _number(value: Instruction) -> int | None:
    """The bits of a scalar constant of up to 32 bits, or 0 for any null constant."""
    if value.op == Op.Constant:
        return value.literals[0] if len(value.literals) == 1 else None
    return {Op.ConstantTrue: 1, Op.ConstantFalse: 0, Op.ConstantNull: 0}.get(value.op)
