"""Translates a function's uniform values into the preamble.

Branches become predicates and phis become selects, so every slot is written on every run. Only two things keep control
flow: a loop, which runs at least once and tests at its end, and an unsafe read, which sits under its own `if`.
Divisors and indices are made harmless, since the shader may have had a guard that differs between invocations.
"""

from collections.abc import Iterable
from typing import NamedTuple

from predraw.analysis.liveness import computed_from
from predraw.analysis.memory import path_of, root_of
from predraw.analysis.paths import Route
from predraw.analysis.structure import Construct
from predraw.analysis.uniformity import UNSAFE, Uniformity
from predraw.passes.preamble.analysis import Analysis
from predraw.passes.preamble.codegen.builder import PreambleBuilder
from predraw.passes.preamble.graph import in_program_order
from predraw.passes.preamble.series import Series
from predraw.semantics import DIVISIONS, IMPLICIT_SAMPLES, MOVES, PRODUCTS, PURE, SUMS, can_speculate, fold
from predraw.spirv import NO_BLOCK, NO_TYPE, Block, Builder, Decoration, Dim, ImageOperands, Instruction, Op, Type
from predraw.spirv.builder import add_phi
from predraw.spirv.ir import ACCESS_CHAINS
from predraw.support.graphs import reachable

_GRADIENT_LENGTHS = {Dim.Dim1D: 1, Dim.Dim3D: 3, Dim.Cube: 3}


def translate(
    builder: PreambleBuilder, analysis: Analysis, values: Iterable[Instruction]
) -> list[tuple[Instruction, ...]]:
    """Add the computation of some of a function's uniform values to the preamble. A series has a result per trip."""
    uniformity, wanted = analysis.uniformity, {value: analysis.series.of(value) for value in values}
    roots = [value for value, series in wanted.items() if series is None]
    steps = (step for series in wanted.values() if series for step in series.steps)
    roots += (arg for step in steps for arg in uniformity.inputs(step) if uniformity.is_per_draw(arg))
    reached = reachable(roots, lambda value: () if value.block is NO_BLOCK else uniformity.inputs(value))
    needed = {value for value in reached if value.block is not NO_BLOCK}
    # The driver must not round a position's values by what else the preamble computes from the same parts.
    precise = computed_from(analysis.position.required)
    translation = _Translation(builder, uniformity, precise)
    for value in in_program_order(uniformity, needed):
        translation.add(value)
    translation.close_loops(None)
    return [translation.tabulate(series) if series else (translation.get(value),) for value, series in wanted.items()]


class _Translation:
    def __init__(self, builder: PreambleBuilder, uniformity: Uniformity, precise: set[Instruction]) -> None:
        self.builder = builder
        self.precise = precise
        self.uniformity = uniformity
        self.copies: dict[Instruction, Instruction] = {}
        self.open_loops: list[_OpenLoop] = []

    def get(self, value: Instruction) -> Instruction:
        return self.copies.get(value) or self.builder.globals.copy(value)

    def add(self, value: Instruction) -> None:
        builder = self.builder
        self.close_loops(value.block)
        if value.op in ACCESS_CHAINS:
            return
        if value.op == Op.Phi:
            copy = self.loop_phi(value) if value.block.continue_target else self.join_phi(value)
        elif self.uniformity.states[value] & UNSAFE and (
            condition := self.reached(self.uniformity.guards[value.block])
        ):
            copy = builder.guarded(condition, lambda: self.operation(value))
        else:
            copy = self.operation(value)
        self.copies[value] = copy

    def tabulate(self, series: Series) -> tuple[Instruction, ...]:
        """The steps' other operands must have been added, and all loops closed."""
        builder, results = self.builder, []
        for counters in series.trips():
            for counter, bits in counters.items():
                self.copies[counter] = builder.module.constant(builder.globals.type(counter.type), bits)
            for step in series.steps:
                self.add(step)
                # Guards that the counters settle then need no branch.
                copy = self.copies.get(step)
                if copy and copy.type.is_bool and copy.args:
                    self.copies[step] = fold(builder.module, copy, floats=False) or copy
            results.append(self.copies[series.steps[-1]])
        return tuple(results)

    def operation(self, value: Instruction) -> Instruction:
        builder, op = self.builder, value.op
        if op == Op.Load:
            return self.load(value.args[0])
        type, args = builder.globals.type(value.type), [self.get(arg) for arg in value.args]
        if op in IMPLICIT_SAMPLES:
            return self.sample_without_gradients(value, type, args)
        if op == Op.CopyLogical and type is args[0].type:
            return args[0]
        if op in DIVISIONS and not can_speculate(value):
            args[1] = self.harmless_divisor(op, *args)
        elif op in (Op.VectorExtractDynamic, Op.VectorInsertDynamic):
            args[-1] = self.clamped(args[-1], args[0].type.components)
        copy = builder.emit(op, type, *args, literals=value.literals)
        is_precise = value in self.precise and value.type.is_float and op in PURE and op not in MOVES
        if is_precise or value.has(Decoration.NoContraction) or (builder.is_exact and (op in SUMS or op in PRODUCTS)):
            copy.decorate(Decoration.NoContraction)
        return copy

    def load(self, pointer: Instruction) -> Instruction:
        type = root_of(pointer).type.element
        indices: list[Instruction | int] = []
        for index in path_of(pointer):
            length = type.length or 1 << 32
            number = index.integer
            indices.append(self.clamped(self.get(index), length) if number is None else min(number, length - 1))
            type = type.child(number or 0)
        return self.builder.load(self.get(root_of(pointer)), *indices)

    def clamped(self, index: Instruction, length: int) -> Instruction:
        if length > 1 << index.type.width:
            return index
        return self.builder.binary(Op.GlslUMin, index, length - 1)

    def harmless_divisor(self, op: int, dividend: Instruction, divisor: Instruction) -> Instruction:
        """Put 1 for a divisor with which the shader's own division would be undefined."""
        builder = self.builder
        is_harmful = builder.compare(Op.IEqual, divisor, 0)
        if op not in (Op.UDiv, Op.UMod):
            is_lowest = builder.compare(Op.IEqual, dividend, 1 << (dividend.type.width - 1))
            overflows = builder.binary(Op.LogicalAnd, is_lowest, builder.compare(Op.IEqual, divisor, -1))
            is_harmful = builder.binary(Op.LogicalOr, is_harmful, overflows)
        return builder.select(is_harmful, builder.module.constant(divisor.type, 1), divisor)

    def sample_without_gradients(self, sample: Instruction, type: Type, args: list[Instruction]) -> Instruction:
        """Neighbouring pixels had the same coordinate, so the implicit gradients were zero."""
        module = self.builder.module
        mask = sample.literals[0] if sample.literals else 0
        length = _GRADIENT_LENGTHS.get(args[0].type.element.literals[0], 2)
        zero = module.constant(module.vector_type(args[1].type.scalar, length), 0)
        split = len(args) - bool(mask & (ImageOperands.ConstOffset | ImageOperands.Offset))
        operands = (*args[:split], zero, zero, *args[split:])
        return self.builder.emit(IMPLICIT_SAMPLES[sample.op], type, *operands, literals=(mask | ImageOperands.Grad,))

    def join_phi(self, phi: Instruction) -> Instruction:
        predicates = self.predicates(self.uniformity.routes[phi.block], until=phi.block)
        *others, (last, _) = [(value, source) for value, source in phi.incoming() if source in predicates]
        result = self.get(last)
        for value, source in others:
            taken = self.builder.both(predicates[source], self.branches_to(source, phi.block))
            result = self.builder.choose(taken, self.get(value), result) if taken else self.get(value)
        return result

    def loop_phi(self, phi: Instruction) -> Instruction:
        builder, loop = self.builder, self.uniformity.structure.headed_by[phi.block]
        if not self.open_loops or self.open_loops[-1].loop is not loop:
            entry, header, body = builder.anchor.block, builder.add_block(), builder.add_block()
            builder.branch(header)
            builder.anchor = body
            self.open_loops.append(_OpenLoop(loop, entry, header, body, []))
        self.open_loops[-1].phis.append(phi)
        return add_phi(self.open_loops[-1].header, builder.globals.type(phi.type))

    def close_loops(self, block: Block | None) -> None:
        """End the loops that `block` is not in."""
        builder, structure = self.builder, self.uniformity.structure
        while self.open_loops and not (block and structure.contains(self.open_loops[-1].loop, block)):
            current = self.open_loops.pop()
            plan = self.uniformity.loops[current.loop]
            assert plan is not None, "a loop's phi only has a state if the loop has a plan"
            repeats = builder.both(self.reached(plan.repeats), self.branches_to(plan.latch, current.loop.header))
            repeats = builder.both(repeats, self.reached(plan.guard))
            latch, after = builder.add_block(), builder.add_block()
            builder.branch(latch)
            always = builder.module.constant(builder.module.bool_type(), 1)
            Builder(builder.module, latch).branch_if(repeats or always, current.header, after)
            opening = Builder(builder.module, current.header)
            opening.emit(Op.LoopMerge, NO_TYPE, after, latch, literals=(0,))
            opening.branch(current.body)
            for phi in current.phis:
                pairs = ((value, latch if source is plan.latch else current.entry) for value, source in phi.incoming())
                self.copies[phi].set_incoming((self.get(value), source) for value, source in pairs)
            builder.anchor = after

    def reached(self, route: Route | None) -> Instruction | None:
        return self.predicates(route)[route.end] if route else None

    def predicates(self, route: Route, until: Block | None = None) -> dict[Block, Instruction | None]:
        builder = self.builder
        found: dict[Block, Instruction | None] = {route.start: None}
        for block, sources in route.steps.items():
            if block is not until:
                found[block] = builder.either(
                    [
                        builder.both(found[source], self.branches_to(source, block) if is_branch else None)
                        for source, is_branch in sources
                    ]
                )
        return found

    def branches_to(self, source: Block, target: Block) -> Instruction | None:
        builder, branch = self.builder, source.terminator
        if branch.op == Op.Branch or len(source.successors) == 1:
            return None
        selector = self.get(branch.args[0])
        if branch.op == Op.BranchConditional:
            if selector.op == (Op.ConstantTrue if branch.args[1] is target else Op.ConstantFalse):
                return None
            return selector if branch.args[1] is target else builder.emit(Op.LogicalNot, selector.type, selector)
        step = len(branch.literals) // (len(branch.args) - 2)
        is_default = branch.args[1] is target
        matches = [
            builder.compare(
                Op.IEqual, selector, sum(branch.literals[at * step + word] << 32 * word for word in range(step))
            )
            for at, label in enumerate(branch.args[2:])
            if (label is target) != is_default
        ]
        found = builder.either(matches)
        return builder.emit(Op.LogicalNot, found.type, found) if found and is_default else found


class _OpenLoop(NamedTuple):
    loop: Construct
    entry: Block
    header: Block
    body: Block
    phis: list[Instruction]
