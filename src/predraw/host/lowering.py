"""Translates a preamble's SPIR-V into a scalar `Program`."""

from predraw.host import pointers
from predraw.host.manifest import Preamble
from predraw.host.program import NOTHING, Exit, Program
from predraw.semantics.expansion import expand
from predraw.semantics.queries import can_evaluate, can_hold
from predraw.semantics.scalars import Scalar, Value, constant_value, flatten
from predraw.semantics.table import OPERATIONS
from predraw.spirv import (
    DEBUG_BASE,
    Block,
    BuiltIn,
    Decoration,
    Function,
    Instruction,
    Module,
    Op,
    StorageClass,
    Type,
    constant_bits,
    op_name,
)
from predraw.spirv.constants import default_bits
from predraw.spirv.interface import decoration_value
from predraw.spirv.ir import ACCESS_CHAINS, MERGES, NO_BLOCK, SPEC_CONSTANTS
from predraw.support.errors import PredrawError
from predraw.support.graphs import reachable

_WITHOUT_EFFECT = MERGES | {Op.Nop, Op.Return, Op.Unreachable}
# The CPU is a dispatch of one invocation, which so fills every row.
_BUILT_INS: dict[int | None, int] = {BuiltIn.GlobalInvocationId: 0, BuiltIn.NumWorkgroups: 1, BuiltIn.WorkgroupSize: 1}
_COMPOSITES = {
    Op.ConstantComposite: Op.CompositeConstruct,
    Op.SpecConstantComposite: Op.CompositeConstruct,
    Op.ConstantCompositeReplicateEXT: Op.CompositeConstructReplicateEXT,
    Op.SpecConstantCompositeReplicateEXT: Op.CompositeConstructReplicateEXT,
}


def lower(module: Module, preamble: Preamble, uniforms: bytes, push: bytes) -> Program:
    """The program of a preamble's module. `uniforms` and `push` are the initial data of its outputs."""
    if len(module.entry_points) != 1 or not module.entry_points[0].function.blocks:
        raise PredrawError("a preamble must have one entry point")
    program = Program(uniforms, push)
    _Lowering(program, preamble).run(module.entry_points[0].function)
    program.remove_unused()
    return program


class _Lowering:
    def __init__(self, program: Program, preamble: Preamble) -> None:
        self.program = program
        self.preamble = preamble
        self.values: dict[Instruction, Value] = {}
        self.constant_variables: set[Instruction] = set()

    def run(self, function: Function) -> None:
        reached = reachable(function.blocks[:1], lambda block: block.successors)
        blocks = [block for block in function.blocks if block in reached]
        self.constant_variables = set(filter(pointers.holds_one_constant, function.variables()))
        self.program.start_block()
        # Specialization and initializers take steps, which must come before every use.
        for block in blocks:
            for instruction in block:
                for arg in instruction.args if instruction.op < DEBUG_BASE else ():
                    if arg.block is NO_BLOCK and (arg.op in SPEC_CONSTANTS or _has_memory(arg)):
                        self.value(arg)
        jumps = []
        for block in blocks:
            if block is not blocks[0]:
                self.program.start_block()
            for instruction in block:
                if instruction is not block.terminator or not block.successors:
                    self.translate(instruction)
            jumps.append(self.jumps(block.terminator))
        positions: dict[Instruction, int] = {block: position for position, block in enumerate(blocks)}
        for block, lowered, targets in zip(blocks, self.program.blocks, jumps, strict=True):
            for condition, target in targets:
                lowered.exits.append(Exit(condition, positions[target], self.moves(block, target.block)))

    def value(self, instruction: Instruction) -> Value:
        if (found := self.values.get(instruction)) is None:
            found = self.values[instruction] = self.global_value(instruction)
        return found

    def global_value(self, value: Instruction) -> Value:
        op = value.op
        if (number := _built_in(value)) is not None and op != Op.Variable:
            return constant_value(self.program, value.type, number)
        if _has_memory(value):
            return self.variable(value)
        if not can_hold(value.type):
            raise _unsupported(op)
        if op == Op.Undef:
            return constant_value(self.program, value.type, 0)
        if (bits := constant_bits(value)) is not None:
            return constant_value(self.program, value.type, bits)
        if op in _COMPOSITES:
            return expand(_COMPOSITES[op], value.type, list(map(self.value, value.args)), ())
        if op == Op.SpecConstantOp and (row := OPERATIONS.get(value.literals[0])) and row.evaluation:
            return expand(value.literals[0], value.type, list(map(self.value, value.args)), value.literals[1:])
        if op in (Op.SpecConstant, Op.SpecConstantTrue, Op.SpecConstantFalse):
            return self.specialized(value)
        raise _unsupported(op)

    def specialized(self, constant: Instruction) -> Value:
        bits, width = default_bits(constant) or 0, constant.type.width
        default = constant_value(self.program, constant.type, bits)
        for position, entry in enumerate(self.preamble.specialization):
            if constant.decoration(Decoration.SpecId) == (entry.id,):
                register = self.program.add_step("specialize", 64, (self.program.constant(bits, 64),), position)
                given = Scalar(self.program, register, 64)
                if width == 1:
                    return given > 0
                return given.resize(width).as_float if default.is_float else given.resize(width)
        return default

    def variable(self, variable: Instruction) -> pointers.Pointer:
        pointer, initializer = pointers.declare(self.program, self.preamble, variable)
        if initializer is not None:
            pointers.store(self.program, pointer, self.value(initializer))
        return pointer

    def translate(self, instruction: Instruction) -> None:
        op, args = instruction.op, instruction.args
        if op == Op.Store:
            if args[0] not in self.constant_variables:
                pointers.store(self.program, self.value(args[0]), self.value(args[1]))
        elif op == Op.CopyMemory:
            pointers.store(self.program, self.value(args[0]), pointers.load(self.program, self.value(args[1])))
        elif op not in _WITHOUT_EFFECT and op < DEBUG_BASE:
            self.values[instruction] = self.result(instruction)

    def result(self, instruction: Instruction) -> Value:
        op, args = instruction.op, instruction.args
        if op in ACCESS_CHAINS or (op in (Op.CopyObject, Op.PtrAccessChain) and instruction.type.op == Op.TypePointer):
            return self.chain(instruction)
        if op == Op.Bitcast and instruction.type.op == Op.TypePointer:
            low, high = self.value(args[0])
            address = low.resize(64) | high.resize(64) << 32
            return pointers.from_address(self.program, self.preamble, address, instruction.type.element)
        if op == Op.Bitcast and args[0].type.op == Op.TypePointer:
            address = pointers.address_of(self.program, self.value(args[0]))
            return [address.resize(32), (address >> 32).resize(32)]
        if op == Op.Load and (number := _built_in(args[0])) is not None:
            return constant_value(self.program, instruction.type, number)
        if op == Op.Load:
            return pointers.load(self.program, self.value(args[0]))
        if op == Op.Phi and can_hold(instruction.type):
            return self.phi_registers(instruction.type)
        if op == Op.ArrayLength:
            return pointers.array_length(self.program, self.value(args[0]), instruction.literals[0])
        if can_evaluate(instruction):
            return expand(op, instruction.type, list(map(self.value, args)), instruction.literals)
        return self.global_value(instruction)

    def chain(self, chain: Instruction) -> pointers.Pointer:
        program, (base, *indices) = self.program, chain.args
        if _is_descriptor_array(base):
            first = indices.pop(0)
            element = self.value(first) if first.integer is None else first.integer
            pointer = pointers.descriptor(program, self.preamble, base, element)
        else:
            pointer = self.value(base)
        if chain.op == Op.PtrAccessChain:
            stride = decoration_value(base.type, Decoration.ArrayStride) or 0
            pointer = pointer.moved(self.value(indices.pop(0)), stride)
        for index in indices:
            known = index.integer
            # An index is signed, which only matters behind a buffer address.
            if known is None or (pointer.is_address and known >> index.type.width - 1):
                pointer = pointer.element(self.value(index))
            else:
                pointer = pointers.member(program, self.preamble, pointer, known)
        return pointer

    def phi_registers(self, type: Type) -> Value:
        if type.is_scalar:
            return Scalar(self.program, self.program.new_register(type.width), type.width, type.is_float)
        return [self.phi_registers(type.child(index)) for index in range(type.length or 0)]

    def jumps(self, terminator: Instruction) -> list[tuple[int, Instruction]]:
        """Each target, after the register of its condition."""
        args = terminator.args
        if terminator.op == Op.BranchConditional:
            return [(self.value(args[0]).handle, args[1]), (NOTHING, args[2])]
        if terminator.op == Op.Switch:
            selector, words = self.value(args[0]), terminator.literals
            if selector.width > 32:
                words = tuple(low | high << 32 for low, high in zip(words[::2], words[1::2], strict=True))
            cases = [(selector.equals(case).handle, target) for case, target in zip(words, args[2:], strict=True)]
            return [*cases, (NOTHING, args[1])]
        return [(NOTHING, target) for target in args]

    def moves(self, source: Block, target: Block) -> list[tuple[int, int]]:
        return [
            (register.handle, scalar.handle)
            for phi in target.phis()
            for value, predecessor in phi.incoming()
            if predecessor is source
            for register, scalar in zip(flatten(self.values[phi]), flatten(self.value(value)), strict=True)
        ]


def _built_in(value: Instruction) -> int | None:
    """What each component of a built-in holds on the CPU."""
    return _BUILT_INS.get(decoration_value(value, Decoration.BuiltIn))


def _is_descriptor_array(value: Instruction) -> bool:
    is_buffer = value.op == Op.Variable and value.literals[0] in (StorageClass.Uniform, StorageClass.StorageBuffer)
    return is_buffer and value.type.element.op in (Op.TypeArray, Op.TypeRuntimeArray)


def _has_memory(value: Instruction) -> bool:
    """Whether this is a variable with one memory of its own."""
    return value.op == Op.Variable and not _is_descriptor_array(value) and _built_in(value) is None


def _unsupported(op: int) -> PredrawError:
    return PredrawError(f"the CPU cannot evaluate the preamble's {op_name(op)}")
