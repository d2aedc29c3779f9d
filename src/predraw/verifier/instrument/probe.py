"""Instruments a shader to say what a run did: the paths that it took, how long it looped, and whether it broke a rule.

The search for inputs runs this copy, which survives what the shader itself would not: it clamps its indices, and
leaves its loops when its fuel runs out.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from predraw.semantics import DIVISIONS
from predraw.spirv import NO_TYPE, Block, Builder, Instruction, MemoryModel, Op, Scope
from predraw.spirv.interface import Place
from predraw.spirv.ir import ACCESS_CHAINS, EXITS
from predraw.verifier.instrument.editing import Controls, Copy
from predraw.verifier.instrument.mirror import MIRROR_WORDS, add_mirror
from predraw.verifier.instrument.tables import mark_entries
from predraw.verifier.job import ShaderStage

_FUEL, _ITERATIONS = MIRROR_WORDS, MIRROR_WORDS + 1
_UNDEFINED, _EXHAUSTED, _FIRST_FEATURE = 0, 1, 2
_ENDINGS = EXITS | {Op.DemoteToHelperInvocation}


class Trace(NamedTuple):
    features: int
    """A bit for each block that ran, and then for each side of each choice that was taken."""
    iterations: int
    undefined: bool
    """An index was out of range, or an integer was divided by zero."""
    exhausted: bool
    entries: int
    """A bit for each entry of a constant array that was read."""


class Probe(NamedTuple):
    shader: ShaderStage
    weights: tuple[int, ...]
    """The number of instructions that each feature stands for."""
    blocks: int
    tables: tuple[int, ...]
    """The lengths of the constant arrays that it looks up. The buffer ends with a word for each entry."""

    def controls(self, fuel: int, mirror: Sequence[int] = (0,) * MIRROR_WORDS) -> bytes:
        """The probe's buffer before a run. `fuel` is the most loop iterations of one invocation."""
        words = _first_entry(self.weights) + sum(self.tables)
        return np.array([*mirror, fuel], "u4").tobytes().ljust(4 * words, b"\0")

    def trace(self, controls: bytes) -> Trace:
        start, end = 4 * _ITERATIONS, 4 * _first_entry(self.weights)
        entries = np.packbits(np.frombuffer(controls[end:], "u4"), bitorder="little").tobytes()
        iterations, bits = (
            int.from_bytes(part, "little") for part in (controls[start:][:4], controls[start + 4 : end])
        )
        flags = bool(bits >> _UNDEFINED & 1), bool(bits >> _EXHAUSTED & 1)
        return Trace(bits >> _FIRST_FEATURE, iterations, *flags, int.from_bytes(entries, "little"))


def build_probe(copy: Copy, place: Place) -> Probe:
    """The probe's buffer goes at `place`."""
    controls = Controls(copy, place)
    marks = _Marks(copy)
    instructions = copy.instructions()
    blocks = [block for function in copy.functions for block in function.blocks if _can_run(block)]
    weights = [sum(1 for _ in block) for block in blocks]
    for index, block in enumerate(blocks):
        marks.set(Builder(copy.module, block.head), _FIRST_FEATURE + index)
    for instruction in instructions:
        code = Builder(copy.module, instruction.block.tail if instruction.op == Op.BranchConditional else instruction)
        for condition in _choices(code, instruction):
            marks.set(code, _FIRST_FEATURE + len(weights), condition)
            weights.append(1)
        for condition in _guard_undefined(code, instruction):
            marks.set(code, _UNDEFINED, condition)
    tables = mark_entries(copy, controls.buffer, _first_entry(weights))
    iterations = copy.add_private(copy.word)
    for block in blocks:
        if block.continue_target:
            _limit_loop(copy, block, controls, iterations, marks)
    add_mirror(copy, controls)
    endings = [Builder(copy.module, instruction) for instruction in instructions if instruction.op in _ENDINGS]
    for code in (*endings, copy.wrap()[1]):
        _atomic(code, Op.AtomicIAdd, code.access(controls.buffer, 0, _ITERATIONS), code.load(iterations))
        for index, word in marks.words.items():
            _atomic(code, Op.AtomicOr, code.access(controls.buffer, 0, _ITERATIONS + 1 + index), code.load(word))
    return Probe(copy.finish(), tuple(weights), len(blocks), tuple(tables))


def _first_entry(weights: Sequence[int]) -> int:
    return _ITERATIONS + 1 + (_FIRST_FEATURE + len(weights) + 31) // 32


class _Marks:
    """Bits in private variables. They reach memory only as an invocation ends, which keeps the probe quick."""

    def __init__(self, copy: Copy) -> None:
        self._copy = copy
        self.words: dict[int, Instruction] = {}

    def set(self, code: Builder, bit: int, condition: Instruction | None = None) -> None:
        if bit // 32 not in self.words:
            self.words[bit // 32] = self._copy.add_private(self._copy.word)
        word, mask = self.words[bit // 32], code.module.uint(1 << bit % 32)
        if condition is not None:
            mask = code.select(condition, mask, code.module.uint(0))
        code.store(word, code.binary(Op.BitwiseOr, code.load(word), mask))


def _can_run(block: Block) -> bool:
    """Front ends leave blocks that only fill a place in the structure."""
    return block is block.function.blocks[0] or (bool(block.predecessors) and block.terminator.op != Op.Unreachable)


def _any(code: Builder, condition: Instruction) -> Instruction:
    return condition if condition.type.is_scalar else code.emit(Op.Any, condition.type.scalar, condition)


def _choices(code: Builder, instruction: Instruction) -> list[Instruction]:
    """The conditions of the ways through an instruction that have no block of their own."""
    if instruction.op == Op.Select:
        condition = instruction.args[0]
        return [_any(code, condition), _any(code, code.emit(Op.LogicalNot, condition.type, condition))]
    if instruction.op == Op.BranchConditional and (merge := instruction.block.merge) and merge.op == Op.SelectionMerge:
        condition, if_true, if_false = instruction.args
        if merge.args[0] in (if_true, if_false):
            return [condition if merge.args[0] is if_true else code.emit(Op.LogicalNot, condition.type, condition)]
    return []


def _guard_undefined(code: Builder, instruction: Instruction) -> list[Instruction]:
    """Clamp an instruction's indices, and return the conditions under which its behaviour was undefined."""
    module, args = code.module, instruction.args
    if instruction.op in DIVISIONS and not args[1].integer:
        return [_any(code, code.compare(Op.IEqual, args[1], 0))]
    if instruction.op in (Op.VectorExtractDynamic, Op.VectorInsertDynamic):
        return [code.compare(Op.UGreaterThanEqual, args[-1], args[0].type.components)]
    if instruction.op not in ACCESS_CHAINS:
        return []
    conditions, type = [], args[0].type.element
    for position, index in enumerate(args[1:], 1):
        if type.op in (Op.TypeArray, Op.TypeVector, Op.TypeMatrix) and (index.integer is None or type.length is None):
            length = type.args[1] if type.length is None else module.constant(index.type, type.length)
            if length.type.width == index.type.width >= 32:
                conditions.append(code.compare(Op.UGreaterThanEqual, index, length))
                instruction.set_arg(position, code.select(conditions[-1], module.constant(index.type, 0), index))
        type = type.child(index.integer or 0)
    return conditions


def _limit_loop(copy: Copy, header: Block, controls: Controls, iterations: Instruction, marks: _Marks) -> None:
    """Count an iteration at the top of a loop, and return from the function if that was one too many."""
    module, function, merge = copy.module, header.function, cast(Instruction, header.merge)
    if len(header.successors) > 1 and not set(header.successors) & set(merge.args):
        return  # Only a loop's header may branch two ways inside the loop without a merge of its own.
    check, leave, rest = Block(function), Block(function), Block(function)
    position = function.blocks.index(header) + 1
    function.blocks[position:position] = check, leave, rest
    header.move_tail_to(header.head, rest)
    merge.move_before(header)
    if merge.args[1] is header:
        merge.set_arg(1, rest)
    Builder(module, header).branch(check)

    code = Builder(module, check)
    count = code.binary(Op.IAdd, code.load(iterations), 1)
    code.store(iterations, count)
    code.branch_if(code.compare(Op.UGreaterThan, count, controls.read(function, _FUEL, copy.word)), leave, rest, rest)
    code = Builder(module, leave)
    marks.set(code, _EXHAUSTED)
    if function.type.op == Op.TypeVoid:
        code.emit(Op.Return, NO_TYPE)
    else:
        code.emit(Op.ReturnValue, NO_TYPE, module.undef(function.type))


def _atomic(code: Builder, op: int, pointer: Instruction, value: Instruction) -> None:
    # Under the Vulkan memory model, the device's scope needs a capability of its own.
    scope = Scope.Device if code.module.memory_model == MemoryModel.GLSL450 else Scope.QueueFamily
    code.emit(op, value.type, pointer, code.module.uint(scope), code.module.uint(0), value)
