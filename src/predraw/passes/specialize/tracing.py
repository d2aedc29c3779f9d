"""Walks a function once, as it would run with the known values, and so builds its circuit.

Branches become conditions on phis and effects. A loop that the pass would unroll is walked once for each trip, and any
other once, at the weight of all its trips.
"""

import functools
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from predraw.analysis.liveness import effects
from predraw.analysis.loops import most_trips
from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup.trips import run_loop
from predraw.passes.cleanup.unroll import Shape
from predraw.passes.context import Context
from predraw.passes.specialize.branches import switch_target
from predraw.passes.specialize.circuit import VARYING, Circuit, Reach
from predraw.passes.specialize.evaluation import Evaluation
from predraw.passes.specialize.loops import pays_to_unroll
from predraw.passes.specialize.memory import KnownMemory
from predraw.passes.specialize.protection import Protection
from predraw.semantics import PURE
from predraw.semantics.scalars import Scalar, Value, flatten
from predraw.spirv import DEBUG_BASE, Bits, Block, Function, Instruction, Op, constant_bits
from predraw.spirv.ir import BRANCHES, CONSTANTS, MERGES
from predraw.support.graphs import reachable

_MAX_NODES = 200_000
"""Past this many, loops are no longer unrolled."""

_Path = tuple[int, ...]
"""The conditions under which a block runs."""


class _Edge(NamedTuple):
    path: _Path
    values: list[Value]
    """For the phis of the block that it leads to."""


@dataclass
class _Loop:
    construct: Construct
    path: _Path
    weight: float
    """How often the code around it runs."""
    shape: Shape | None
    """None if it stays rolled."""
    counted: int
    """A node that is known where the count is."""
    trip: int = 0
    carried: list[int] = field(default_factory=list)


def trace(stage: Context, function: Function, memory: KnownMemory, protection: Protection) -> Circuit:
    return _Tracer(stage, function, memory, protection).run()


class _Tracer(Evaluation):
    def __init__(self, stage: Context, function: Function, memory: KnownMemory, protection: Protection) -> None:
        super().__init__(stage, memory, protection)
        self._stage = stage
        self._costs = stage.settings.target.specialize
        self._structure = structure = Structure(function)
        self._effects = set(effects(function))
        exits = (block for block in structure.order if not block.successors)
        self._with_exits = structure.enclosing(exits)
        self._left_early = structure.left_by_jumps() | self._with_exits
        self._passed_exits: tuple[int, ...] = ()
        """A condition for each loop so far in which an invocation may have ended, which paths do not say."""
        self._edges: dict[Block, list[_Edge]] = {structure.order[0]: [_Edge((), [])]}
        self._loops: list[_Loop] = []
        self._weight = 1.0
        self._conjunctions: dict[_Path, int] = {(): self.circuit.constant(1)}

    def run(self) -> Circuit:
        order, position = self._structure.order, 0
        left: _Loop | None = None
        while position < len(order):
            block = order[position]
            if self._loops and position == self._loops[-1].construct.end:
                left = self._loops[-1]
                if left.shape and left.construct.header in self._edges:
                    position, left.trip = left.construct.start, left.trip + 1
                else:
                    self._leave_loop()
                continue
            if edges := self._edges.pop(block, []):
                path = self._enter(block, edges)
                self._run_block(block, left.path if left and block is left.construct.merge else path)
            position += 1
        return self.circuit

    def _enter(self, block: Block, edges: list[_Edge]) -> _Path:
        """Gives the phis their values, and returns the block's path."""
        steps = zip(*(edge.path for edge in edges), strict=False)
        shared = tuple(step[0] for step in takewhile(lambda step: len(set(step)) == 1, steps))
        conditions = [self._all_of(edge.path[len(shared) :]) for edge in edges]
        for at, phi in enumerate(block.phis()):
            self.circuit.origin, value = phi, edges[-1].values[at]
            for edge, condition in zip(edges[-2::-1], conditions[-2::-1], strict=True):
                value = self._choose(condition, edge.values[at], value)
            self.results[phi] = value
        if block.continue_target is not None:
            return self._enter_loop(self._structure.headed_by[block], shared)
        if len(edges) > 1 and self._structure.merged_at.get(block) in self._left_early:
            return (*shared, functools.reduce(lambda first, second: self._logic("or", first, second), conditions))
        return shared

    def _run_block(self, block: Block, path: _Path) -> None:
        circuit, runs = self.circuit, self._all_of(path)
        weight = self._weight * (self._costs.untaken if circuit.values[runs] == 0 else 1)
        counts = tuple(loop.counted for loop in self._loops)
        self._reach = circuit.reach[block] = Reach((*path, *self._passed_exits), counts)
        for value in block:
            if (
                value.op in (Op.Phi, Op.Variable)
                or value.op in MERGES
                or value.op in BRANCHES
                or value.op >= DEBUG_BASE
            ):
                continue
            self.visit(value, weight)
            if value in self._effects:
                shortcuts = [(runs, runs)] if circuit.values[runs] == 0 else []
                circuit.roots.append(circuit.add((VARYING, runs, *self.nodes([value])), None, shortcuts))
        self._reach = None
        self._branch(block, path, weight)

    def _branch(self, block: Block, path: _Path, weight: float) -> None:
        circuit, branch, targets = self.circuit, block.terminator, block.successors
        circuit.origin, paths = branch, [path] * len(targets)
        if len(targets) > 1:
            bits = None if branch in self._protection.frozen else self.number(branch.args[0])
            taken = None
            if bits is not None:
                taken = switch_target(branch, bits) if branch.op == Op.Switch else branch.args[2 - bits]
            decision = circuit.add(self.nodes(branch.args[:1]), bits, price=self._costs.branch * weight)
            loop = self._loops[-1] if self._loops else None
            if loop and loop.shape and (decided := loop.shape.target_of(branch, loop.trip)) is not None:
                circuit.roots.append(decision)
                targets = [decided]
            else:
                paths = [
                    (*path, circuit.add((decision,), None if taken is None else int(target is taken)))
                    for target in targets
                ]
        for target, conditions in zip(targets, paths, strict=False):
            values = [self.of(phi.args[phi.args.index(block) - 1]) for phi in target.phis()]
            self._edges.setdefault(target, []).append(_Edge(conditions, values))

    def _enter_loop(self, construct: Construct, path: _Path) -> _Path:
        circuit = self.circuit
        if not self._loops or self._loops[-1].construct is not construct:
            self._start_loop(construct, path)
        loop = self._loops[-1]

        def carry(value: Value) -> Value:
            if not isinstance(value, Scalar):
                return list(map(carry, value))
            shortcuts = [(loop.counted, value.handle)] if loop.shape else []
            loop.carried.append(node := circuit.add((loop.counted, value.handle), None, shortcuts))
            return Scalar(circuit, node, value.width, value.is_float)

        for phi in construct.header.phis():
            circuit.origin = phi
            self.results[phi] = carry(self.results[phi])
        return loop.path

    def _start_loop(self, construct: Construct, path: _Path) -> None:
        inputs: list[Instruction] = []

        def bits_of(value: Instruction) -> "Bits | None":
            if value.op in CONSTANTS or not value.type.is_scalar:
                return constant_bits(value)
            if (bits := self._invariant_bits(value, construct)) is not None:
                inputs.append(value)
            return bits

        structure, settings, frozen = self._structure, self._stage.settings, self._protection.frozen
        trips, shape = run_loop(structure, construct, bits_of)
        shape = shape if len(self.circuit.values) < _MAX_NODES else None
        if shape and not pays_to_unroll(
            structure, construct, shape, settings, self._memory, frozen, is_newly_counted=bool(inputs)
        ):
            shape = None
        counted = self.circuit.add(self.nodes(inputs), 0) if shape else self.circuit.add((self._all_of(path),))
        self._loops.append(_Loop(construct, path, self._weight, shape, counted))
        if construct in self._with_exits:
            self._passed_exits += (self.circuit.add((VARYING,)),)
        if shape is None:
            trips = most_trips(structure, construct) if trips is None else trips
            self._weight *= settings.target.preamble.loop_weight if trips is None else max(trips, self._costs.untaken)

    def _leave_loop(self) -> None:
        loop = self._loops.pop()
        self._weight = loop.weight
        operands = self.circuit.operands
        for edge in self._edges.pop(loop.construct.header, ()):
            operands[loop.counted] += (self._all_of(edge.path),)
            for node, scalar in zip(loop.carried, flatten(edge.values), strict=True):
                operands[node] += (scalar.handle,)

    def _invariant_bits(self, value: Instruction, loop: Construct) -> int | None:
        """A loop's bound is often read inside the loop, where the walk has not been yet."""

        def is_inside(part: Instruction) -> bool:
            return self._structure.contains(loop, part.block)

        pending = set(reachable([value] * is_inside(value), lambda part: filter(is_inside, part.args)))
        if any(part.op not in PURE and part.op != Op.Load for part in pending):
            return None
        for block in sorted({part.block for part in pending}, key=self._structure.index.__getitem__):
            for part in filter(pending.__contains__, block):
                self.visit(part, 0)
        return self.number(value)

    def _choose(self, condition: int, if_true: Value, if_false: Value) -> Value:
        if not isinstance(if_true, Scalar):
            return [self._choose(condition, *pair) for pair in zip(if_true, if_false, strict=True)]
        if if_true.handle == if_false.handle:
            return if_true
        return Scalar(self.circuit, condition, 1).choose(if_true, if_false)

    def _all_of(self, path: _Path) -> int:
        length = next(length for length in range(len(path), -1, -1) if path[:length] in self._conjunctions)
        for end in range(length + 1, len(path) + 1):
            self._conjunctions[path[:end]] = self._logic("and", self._conjunctions[path[: end - 1]], path[end - 1])
        return self._conjunctions[path]

    def _logic(self, primitive: str, first: int, second: int) -> int:
        return Scalar(self.circuit, first, 1).apply(primitive, Scalar(self.circuit, second, 1)).handle
