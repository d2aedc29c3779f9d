"""Follows known values through a function, or through one side of its guard, until nothing more folds."""

from collections.abc import Callable

from predraw.analysis.dominance import Dominance
from predraw.analysis.positions import OutputRoles
from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup import simplify as cleanup
from predraw.passes.cleanup.dead_code import remove_dead_code
from predraw.passes.cleanup.normalize import clean_up_functions
from predraw.passes.cleanup.replacing import is_plain
from predraw.passes.cleanup.ssa import is_promotable_type, promote_variables
from predraw.passes.cleanup.trips import run_loop
from predraw.passes.cleanup.unroll import Shape, unroll_loop
from predraw.passes.context import Context
from predraw.passes.specialize.branches import follow_switches, join_blocks
from predraw.passes.specialize.loops import pays_to_unroll
from predraw.passes.specialize.memory import KnownMemory, Location
from predraw.passes.specialize.narrowing import narrow
from predraw.passes.specialize.protection import Protection
from predraw.passes.specialize.rules import RULES
from predraw.passes.specialize.substitution import Substitution
from predraw.semantics import HANDLES, PURE, FloatLevel
from predraw.spirv import Block, Function, Instruction, Op, constant_bits

_MAX_ROUNDS = 24
_MAX_UNROLLED = 100_000
"""Instructions, over all the loops of a function."""


def counted_loops(function: Function) -> set[Block]:
    """The headers of the loops whose counts the source gives."""
    structure = Structure(function)
    return {loop.header for loop in structure.headed_by.values() if loop.is_loop and _shape(structure, loop)}


def _shape(structure: Structure, loop: Construct) -> Shape | None:
    return run_loop(structure, loop)[1]


class Folding:
    def __init__(
        self, stage: Context, function: Function, roles: OutputRoles, memory: KnownMemory, start: Block | None = None
    ) -> None:
        """Only the blocks that `start` dominates may rely on `memory`."""
        self.used: dict[Location, None] = {}
        self.refused: dict[Location, str] = {}
        """Why some instruction goes on reading a word."""
        self.unrolled: list[tuple[Instruction, int]] = []
        """The test and the trips of each loop."""
        self._stage = stage
        self._function = function
        self._roles = roles
        self._memory = memory
        self._start = start
        self._counted = counted_loops(function)
        self._budget = _MAX_UNROLLED

    def run(self, *, has_new_constants: bool = False) -> None:
        stage, function, module = self._stage, self._function, self._stage.module
        for _ in range(_MAX_ROUNDS):
            protection, is_in_scope = Protection(stage, function, self._roles), self._scope()
            substitution = self._substitution(protection, is_in_scope)
            substitution.run(function)
            self.used |= substitution.used
            self.refused |= substitution.refused
            if not self.used and not has_new_constants and not self._unroll(protection, is_in_scope):
                return
            size = self._size()
            is_changed = self._apply_rules(protection, is_in_scope)
            is_changed |= narrow(module, function, protection, is_in_scope)
            switches = [switch for switch in function.find_all(Op.Switch) if switch not in protection.frozen]
            is_changed |= follow_switches(module, function, [one for one in switches if is_in_scope(one.block)])
            stage.checkpoint("fold", function)
            clean_up_functions(stage, function)
            is_changed |= bool(function.variables()) and promote_variables(module, function)
            if not is_changed and self._size() == size and not self._unroll(protection, self._scope()):
                break
        remove_dead_code(module, function)
        join_blocks(function)
        stage.checkpoint("join", function)

    def _substitution(self, protection: Protection, is_in_scope: Callable[[Block], bool]) -> Substitution:
        return Substitution(self._stage.module, self._memory, protection, lambda user: is_in_scope(user.block))

    def _size(self) -> int:
        return sum(1 for _ in self._function.instructions())

    def _scope(self) -> Callable[[Block], bool]:
        if (start := self._start) is None:
            return lambda _: True
        dominance = Dominance(self._function)
        return {block for block in dominance.preorder if dominance.dominates(start, block)}.__contains__

    def _apply_rules(self, protection: Protection, is_in_scope: Callable[[Block], bool]) -> bool:
        """Our rules take turns with those of the clean-up, so that one sweep follows a whole chain."""
        module, is_changed = self._stage.module, False
        code = cleanup.Simplifier(module, self._function, fold_floats=True)
        tables = cleanup.RULES.at(FloatLevel.EXACT), RULES.at(protection.level)
        for block in filter(is_in_scope, self._function.blocks):
            for value in block:
                if value.op not in PURE or value.op in HANDLES or not is_plain(value):
                    continue
                if protection.may_rewrite(value) and is_promotable_type(module, value.type):
                    new = tables[0].replacement(code, value) or tables[1].replacement(code, value)
                    if new := new or _chosen_side(value):
                        value.replace(new)
                        is_changed = True
        return is_changed

    def _unroll(self, protection: Protection, is_in_scope: Callable[[Block], bool]) -> bool:
        """Unrolls the outermost loops that pay, since the counts of those inside may follow."""
        structure, chosen = Structure(self._function), []
        for loop in structure.headed_by.values():
            if not loop.is_loop or not is_in_scope(loop.header):
                continue
            shape = _shape(structure, loop)
            if shape is None or any(outer in chosen for outer in loop.outwards()):
                continue
            size = shape.trips * sum(1 for block in structure.blocks(loop) for _ in block)
            is_new = loop.header not in self._counted
            settings, frozen = self._stage.settings, protection.frozen
            if size <= self._budget and pays_to_unroll(
                structure, loop, shape, settings, self._memory, frozen, is_newly_counted=is_new
            ):
                self._budget -= size
                chosen.append(loop)
        for header in [loop.header for loop in chosen]:
            structure = Structure(self._function)
            if (found := structure.headed_by.get(header)) and (shape := _shape(structure, found)):
                self.unrolled.append((shape.test, shape.trips))
                for copies in unroll_loop(self._stage.module, structure.blocks(found), shape):
                    self._counted.update([copies[inner].block for inner in self._counted if inner in copies])
        if chosen:
            self._stage.checkpoint("unroll", self._function)
            clean_up_functions(self._stage, self._function)
        return bool(chosen)


def _chosen_side(value: Instruction) -> Instruction | None:
    """Of a select whose condition is a vector of equal constants."""
    lanes = constant_bits(value.args[0]) if value.op == Op.Select else None
    return value.args[1 if lanes[0] else 2] if isinstance(lanes, tuple) and len(set(lanes)) == 1 else None
