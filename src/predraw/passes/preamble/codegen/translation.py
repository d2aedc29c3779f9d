"""Translates a function's uniform values into the preamble.

Branches become predicates and phis become selects, so every slot is written on every run. Only two things keep control
flow: a loop, which runs at least once and tests at its end, and an unsafe read, which sits under its own `if`.
Divisors and indices are made harmless, since the shader may have had a guard that differs between invocations.
"""

from collections.abc import Collection
from typing import NamedTuple

from predraw.analysis.memory import is_address, path_of, root_of
from predraw.analysis.paths import Route
from predraw.analysis.structure import Construct
from predraw.analysis.uniformity import BY_ROW, UNSAFE, Uniformity
from predraw.passes.preamble.addresses import ADDRESS_CASTS, ADDRESS_CHAINS, holds_address
from predraw.passes.preamble.codegen.builder import PreambleBuilder
from predraw.passes.preamble.codegen.rows import RowLoop
from predraw.passes.preamble.codegen.small_floats import widen
from predraw.passes.preamble.graph import in_program_order
from predraw.passes.preamble.series import Series
from predraw.semantics import DIVISIONS, IMPLICIT_SAMPLES, MOVES, PRODUCTS, PURE, SUMS, can_speculate, fold
from predraw.spirv import (
    NO_BLOCK,
    NO_TYPE,
    Block,
    Builder,
    Decoration,
    Dim,
    ImageOperands,
    Instruction,
    Op,
    StorageClass,
    Type,
)
from predraw.spirv.builder import add_phi
from predraw.spirv.ir import ACCESS_CHAINS, CONSTANTS

_HANDLE_TYPES = (Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage)
_BIT_COUNTS = (Op.BitCount, Op.GlslFindILsb, Op.GlslFindSMsb, Op.GlslFindUMsb)
_GRADIENT_LENGTHS = {Dim.Dim1D: 1, Dim.Dim3D: 3, Dim.Cube: 3}


class Translation:
    """Adds some of a function's values to the preamble, each once."""

    def __init__(
        self,
        builder: PreambleBuilder,
        uniformity: Uniformity,
        precise: Collection[Instruction],
        copies: dict[Instruction, Instruction],
        view: int = 0,
        rows: RowLoop | None = None,
    ) -> None:
        """`copies` has what was translated before, and gains the rest. `view` and `rows` give the indices."""
        self.builder = builder
        self.precise = precise
        self.uniformity = uniformity
        self.copies = copies
        self.view = view
        self.rows = rows
        self.open_loops: list[_OpenLoop] = []

    def get(self, value: Instruction) -> Instruction:
        # The handle of an image is made where it is used, which puts a read of its descriptor under the same guard.
        if value.type.op in _HANDLE_TYPES and value.block is not NO_BLOCK:
            return self.operation(value)
        return self.copies.get(value) or self.builder.globals.copy(value)

    def add_all(self, values: Collection[Instruction]) -> None:
        for value in in_program_order(self.uniformity, values):
            self.add(value)
        self.close_loops(None)

    def add(self, value: Instruction) -> None:
        builder = self.builder
        self.close_loops(value.block)
        if (value.op in ACCESS_CHAINS and not is_address(value.type)) or value.type.op in _HANDLE_TYPES:
            return
        builder.trusts_inputs |= bool(self.uniformity.states[value] & UNSAFE)
        if value in self.uniformity.given:
            copy = self.index(value)
        elif value.op == Op.Phi:
            copy = self.loop_phi(value) if value.block.continue_target else self.join_phi(value)
        elif self.uniformity.states[value] & UNSAFE and (
            condition := self.reached(self.uniformity.guards[value.block])
        ):
            copy = builder.guarded(condition, lambda: self.operation(value))
        else:
            copy = self.operation(value)
        self.copies[value] = copy

    def index(self, value: Instruction) -> Instruction:
        type = self.builder.globals.type(value.type)
        if self.rows and self.uniformity.rate(value) & BY_ROW:
            return self.builder.bitcast(self.rows.index, type)
        return self.builder.module.constant(type, self.view)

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
            return self.load(value)
        type = builder.globals.type(value.type)
        if op in ADDRESS_CHAINS:
            return builder.bitcast(self.address_chain(value), type)
        args = [self.get(arg) for arg in value.args]
        if op in ADDRESS_CASTS and (is_address(value.type) or is_address(value.args[0].type)):
            return builder.bitcast(args[0], type)
        if op == Op.Select and holds_address(value.type):
            return builder.choose(*args)
        if op in IMPLICIT_SAMPLES:
            return self.sample_without_gradients(value, type, args)
        if op == Op.FConvert and value.args[0].type.is_encoded:
            return widen(builder, args[0], type)
        if op in _BIT_COUNTS and type.width == args[0].type.width:
            # naga gives the result its operand's type, and would refuse to store it as another.
            return builder.bitcast(builder.emit(op, args[0].type, *args), type)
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
        # An index that follows from the view is then a constant, which the manifest can name.
        if self.uniformity.rate(value) and type.is_integer and all(arg.op in CONSTANTS for arg in args):
            return fold(builder.module, copy, floats=False) or copy
        return copy

    def load(self, load: Instruction) -> Instruction:
        pointer = load.args[0]
        if is_address(pointer.type):
            place = self.pointer_to(pointer)
            return self.builder.emit(Op.Load, place.type.element, place, literals=load.literals)
        root = root_of(pointer)
        type = root.type.element
        indices: list[Instruction | int] = []
        for index in path_of(pointer):
            copy = index if index.integer is not None else self.get(index)
            if copy.integer is not None:
                indices.append(min(copy.integer, (type.length or 1 << 32) - 1))
            else:
                # A descriptor is only read under the shader's guard, and another one might not be bound.
                is_descriptor = type is root.type.element and type.op != Op.TypeStruct
                indices.append(self.clamped(copy, type.length) if type.length and not is_descriptor else copy)
                must_agree = is_descriptor or root.literals[0] == StorageClass.PushConstant
                if must_agree and self.rows and self.uniformity.rate(index) & BY_ROW:
                    self.rows.keep_apart()
            type = type.child(index.integer or 0)
        return self.builder.load(self.get(root), *indices)

    def pointer_to(self, address: Instruction) -> Instruction:
        """Nothing is clamped behind an address, since programs do index past the types that they name."""
        root = root_of(address)
        start = self.builder.pointer_to(self.get(root), root.type)
        return self.builder.access(start, *map(self.get, path_of(address)))

    def address_chain(self, pointer: Instruction) -> Instruction:
        if pointer.op != Op.PtrAccessChain:
            return self.pointer_to(pointer)
        builder, (base, *indices) = self.builder, pointer.args
        start = builder.pointer_to(self.get(base), base.type)
        return builder.emit(pointer.op, builder.globals.pointer(pointer.type), start, *map(self.get, indices))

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
            builder.trusts_inputs |= plan.guard is not None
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
