"""Which values are constant, which are the same for a whole draw, and which vary.

"The same for a draw" here means that a preamble can compute the value: from its operands, from the conditions that
choose a phi's edge or end a loop, and from those that guard an operation which must not run speculatively.
With `--per`, such a value may also have a rate: it is then the same for each view, draw or instance of a command.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from predraw.analysis.dominance import Dominance
from predraw.analysis.loops import Count, count_trips
from predraw.analysis.paths import Paths, Route
from predraw.analysis.structure import Construct, Structure
from predraw.spirv import DEBUG_BASE, NO_BLOCK, Block, Function, Instruction, Module, Op
from predraw.spirv.ir import CONSTANTS

# A state is a set of these bits, and of one higher bit for each loop with whose trips the value changes. A value that
# varies between invocations has no state, and one with no bits is a constant to the driver.
UNIFORM = 1
"""It depends on memory, and so is unknown until the draw. Specialization constants are known before that."""
INEXACT = 2
"""Two processors may compute different bits."""
UNSAFE = 4
"""The instruction itself may only run where the shader would run it. Its users do not inherit this."""
UNCLAMPED = 8
"""Nothing keeps this read in bounds, so its operands must be just those of the shader. Users do not inherit this."""
BY_VIEW, BY_DRAW, BY_INSTANCE = 16, 32, 64
"""The rates: it depends on the index of the view, of the draw within a command, or of the instance."""
BY_ROW = BY_DRAW | BY_INSTANCE
RATES = BY_VIEW | BY_ROW
_INHERITED = UNIFORM | INEXACT | RATES
_FIRST_LOOP = 128

Mobility = Callable[[Instruction], int | None]
"""For an instruction whose operands do not vary: the bits that it adds, or None if it cannot leave the shader."""


class LoopPlan(NamedTuple):
    """How to run a loop again elsewhere."""

    latch: Block
    repeats: Route
    """From the header to the latch, whose own branch may still leave the loop."""
    guard: Route | None
    """Absent if the loop is known to end, and so may run speculatively."""


class Uniformity:
    def __init__(self, module: Module, function: Function, given: dict[Instruction, int], mobility: Mobility) -> None:
        """`given` has the states of the variables and specialization constants that do not vary, and of indices."""
        self.function = function
        self.structure = structure = Structure(function)
        self.states = dict(given)
        self.given = {value: state for value, state in given.items() if value.block is not NO_BLOCK}
        """The instructions that the preamble is handed the results of, so that it needs none of their operands."""
        self.states.update((value, 0) for value in module.globals if value.op in CONSTANTS or value.op == Op.Undef)
        self.controls: dict[Instruction, list[Instruction]] = {}
        """The conditions that a phi or an unsafe instruction depends on, beyond its operands."""
        self.routes: dict[Block, Route] = {}
        self.guards: dict[Block, Route | None] = {}
        self.loops: dict[Construct, LoopPlan | None] = {}
        self._mobility = mobility
        self._controlled: dict[Instruction, list[Instruction]] = {}
        self._counts: dict[Construct, Count | None] = {}
        self._masks: dict[Construct | None, int] = {None: _INHERITED}
        self._bits: dict[Construct, int] = {}
        for construct in structure.headed_by.values():
            if construct.is_loop:
                self._bits[construct] = _FIRST_LOOP << len(self._bits)
            self._masks[construct] = self._masks[construct.parent] | self._bits.get(construct, 0)
        self._run()

    def is_per_draw(self, value: Instruction) -> bool:
        """Whether a value has one result for the whole draw. A constant does too."""
        return self.states.get(value, _FIRST_LOOP) < _FIRST_LOOP

    def is_uniform(self, value: Instruction) -> bool:
        """Whether a value has one result for the whole draw, which the driver cannot know."""
        return self.states.get(value, 0) & (UNIFORM | -_FIRST_LOOP) == UNIFORM

    def rate(self, value: Instruction) -> int:
        return self.states.get(value, 0) & RATES

    def changes_in(self, value: Instruction, loop: Construct) -> bool:
        return bool(self.states[value] & self._bits[loop])

    def count(self, loop: Construct) -> Count | None:
        if loop not in self._counts:
            self._counts[loop] = count_trips(self.structure, loop)
        return self._counts[loop]

    def inputs(self, value: Instruction) -> list[Instruction]:
        """Everything that is needed to compute a value that does not vary."""
        if value in self.given:
            return []
        operands = value.args[::2] if value.op == Op.Phi else value.args
        return operands + self.controls[value] if value in self.controls else operands

    def update(self, value: Instruction) -> None:
        """Classify a new instruction, or one whose operands have changed. Its users are not revisited."""
        for arg in value.args:
            if arg.op in CONSTANTS:
                self.states[arg] = 0
        if (state := self._evaluate(value)) is None:
            self.states.pop(value, None)
        else:
            self.states[value] = state

    def _run(self) -> None:
        states = self.states
        assumed = []
        for block in self.structure.order:
            value: Instruction = block
            while (value := value.next) is not block:
                if value.op == Op.Phi:
                    if (state := self._evaluate_phi(value, is_first_visit=True)) is not None:
                        states[value] = state
                        if block.continue_target is not None:
                            assumed.append(value)
                    continue
                for arg in value.args:
                    if arg not in states:
                        break
                else:
                    if value.op < DEBUG_BASE and (state := self._evaluate(value)) is not None:
                        states[value] = state
        # Header phis were classified without their back edges. Revisiting them ends, since states only gain bits.
        while assumed:
            value = assumed.pop()
            if value in states:
                before = states[value]
                self.update(value)
                if states.get(value) != before:
                    assumed += value.users
                    assumed += self._controlled.get(value, ())

    def _evaluate(self, value: Instruction) -> int | None:
        if value.op == Op.Phi:
            return self._evaluate_phi(value, is_first_visit=False)
        inherited = self._combine(value.args)
        if inherited is None or (own := self._mobility(value)) is None:
            return self.given.get(value)
        if own & UNCLAMPED and inherited & INEXACT:
            return None
        if own & UNSAFE:
            guard = self._guard(value.block)
            if guard is None or (guarding := self._depend(value, guard.conditions())) is None or guarding & INEXACT:
                return None
            inherited |= guarding
        return inherited & self._masks[self.structure.around[value.block]] | own

    def _evaluate_phi(self, phi: Instruction, *, is_first_visit: bool) -> int | None:
        block, index = phi.block, self.structure.index
        is_header = block.continue_target is not None
        values = phi.args[::2]
        if is_header and is_first_visit:
            values = [value for value, source in phi.incoming() if index[source] < index[block]]
        inherited = self._combine(values)
        if inherited is None or (own := self._mobility(phi)) is None:
            return None
        if not is_header:
            deciding = self._depend(phi, self._route_to(block).conditions())
        else:
            loop = self.structure.headed_by[block]
            own |= self._bits[loop]
            deciding = 0 if is_first_visit else self._depend_on_loop(phi, loop)
        return None if deciding is None else (inherited | deciding) & self._masks[self.structure.around[block]] | own

    def _depend_on_loop(self, phi: Instruction, loop: Construct) -> int | None:
        if (plan := self._plan(loop)) is None:
            return None
        guarding = plan.guard.conditions() if plan.guard else []
        guard_state = self._combine(guarding)
        if guard_state is None or guard_state & INEXACT:
            return None
        last = plan.latch.terminator
        return self._depend(phi, plan.repeats.conditions() + guarding + last.args[: last.op != Op.Branch])

    def _combine(self, values: list[Instruction]) -> int | None:
        combined = 0
        for value in values:
            if (state := self.states.get(value)) is None:
                return None
            combined |= state
        return combined

    def _depend(self, value: Instruction, conditions: list[Instruction]) -> int | None:
        if value not in self.controls:
            self.controls[value] = conditions
            for condition in conditions:
                self._controlled.setdefault(condition, []).append(value)
        return self._combine(conditions)

    def _route_to(self, join: Block) -> Route:
        if join not in self.routes:
            self.routes[join] = self._paths.to_join(join, self._dominance.parent.get(join, join))
        return self.routes[join]

    def _guard(self, block: Block) -> Route | None:
        if block not in self.guards:
            self.guards[block] = None if self.function.users else self._paths.from_entry(block)
        return self.guards[block]

    def _plan(self, loop: Construct) -> LoopPlan | None:
        if loop not in self.loops:
            self.loops[loop] = None
            paths, header = self._paths, loop.header
            entries = paths.forward_predecessors(header)
            latches = [block for block in header.predecessors if block not in entries]
            count = self.count(loop)
            is_bounded = count is not None and not count.specialized
            guard = None if is_bounded else self._guard(header)
            if len(entries) == len(latches) == 1 and (is_bounded or (guard and not paths.may_exit(loop))):
                self.loops[loop] = LoopPlan(latches[0], paths.for_survivors(header, latches[0]), guard)
        return self.loops[loop]

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.function, self.structure)

    @cached_property
    def _dominance(self) -> Dominance:
        return Dominance(self.function)
