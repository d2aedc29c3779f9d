"""A `Module` to bytes. Decoded instructions keep their ids, and new ones are numbered from the old bound."""

import struct
from collections.abc import Iterable, Sequence

from predraw.spirv.decode import FORWARD_DEBUG_BASE
from predraw.spirv.enums import DEBUG_BASE, GLSL_BASE, Op
from predraw.spirv.grammar import OPERANDS
from predraw.spirv.ir import MERGES, NO_TYPE, REMOVED, TERMINATORS, Annotation, Instruction, Line
from predraw.spirv.module import GLSL_SET, Module
from predraw.spirv.operands import MAGIC, MAX_ID_BOUND, MAX_WORDS, leading_ids, op_name, pack_string, walk_operands
from predraw.support.errors import PredrawError

_NO_RESULT = frozenset(op for op, layout in OPERANDS.items() if not layout[1])


def encode(module: Module) -> bytes:
    """Encode a module. It stays usable, and its new instructions keep the ids that they are given."""
    body = _body(module)
    if any(GLSL_BASE <= instruction.op < DEBUG_BASE for instruction in body):
        module.require_import(GLSL_SET)
    defined = [*module.imports, *module.sources, *body]
    _number(module, defined)
    writer = _Writer(module)
    writer.write_settings()
    writer.write_instructions(module.sources)
    writer.write_annotations((entry, target) for target in defined if target.names for entry in target.names)
    writer.write_instructions(module.processes)
    writer.write_annotations(
        (entry, target) for target in defined if target.decorations for entry in target.decorations
    )
    writer.write_instructions(body)
    if module.end_line is not None:
        writer.write_line(module.end_line)
    return struct.pack(f"{'<' if module.byte_order == 'little' else '>'}{len(writer.words)}I", *writer.words)


def _body(module: Module) -> list[Instruction]:
    body = [value for value in module.globals if value.op != REMOVED]
    for function in module.functions:
        body += (function, *function.parameters)
        for block in function.blocks:
            body += (block, *block)
        body.append(Instruction(Op.FunctionEnd, NO_TYPE, []))
        body[-1].line = function.end_line
    return body


def _number(module: Module, defined: list[Instruction]) -> None:
    unnumbered = [value for value in defined if not value.id and value.op not in _NO_RESULT]
    if module.bound + len(unnumbered) > MAX_ID_BOUND:
        module.bound = 1
        unnumbered = [value for value in defined if value.op not in _NO_RESULT]
        if len(unnumbered) >= MAX_ID_BOUND:
            raise PredrawError(f"the result would need more than SPIR-V's limit of {MAX_ID_BOUND:,} ids")
    for id, value in enumerate(unnumbered, module.bound):
        value.id = id
    module.bound += len(unnumbered)


class _Writer:
    def __init__(self, module: Module) -> None:
        self.module = module
        major, minor = module.version
        self.words = [MAGIC, major << 16 | minor << 8, module.generator, module.bound, module.schema]
        self.glsl = (module.find_import(GLSL_SET) or NO_TYPE).id
        self.debug = (module.debug_import() or NO_TYPE).id

    def write(self, op: int, operands: Sequence[int]) -> None:
        if len(operands) >= MAX_WORDS:
            raise PredrawError(f"the result would need an {op_name(op)} longer than SPIR-V allows")
        self.words.append((len(operands) + 1) << 16 | op)
        self.words += operands

    def write_settings(self) -> None:
        module = self.module
        for capability in module.capabilities:
            self.write(Op.Capability, [capability])
        for extension in module.extensions:
            self.write(Op.Extension, pack_string(extension))
        self.write_instructions(module.imports)
        self.write(Op.MemoryModel, [module.addressing_model, module.memory_model])
        for entry in module.entry_points:
            interface = (variable.id for variable in entry.interface if variable.op != REMOVED)
            self.write(Op.EntryPoint, [entry.model, entry.function.id, *pack_string(entry.name), *interface])
        for mode in module.modes:
            operands = [mode.function.id, mode.kind, *mode.literals, *(value.id for value in mode.ids)]
            self.write(Op.ExecutionModeId if mode.ids else Op.ExecutionMode, operands)

    def write_annotations(self, pairs: Iterable[tuple[Annotation, Instruction]]) -> None:
        for (op, kind, literals, member, ids, _), target in sorted(pairs, key=lambda pair: pair[0].order):
            operands = [target.id] if member < 0 else [target.id, member]
            if op != Op.Name and op != Op.MemberName:
                operands.append(kind)
            operands += literals
            for value in ids:
                operands.append(value.id)
            self.write(op, operands)

    def write_line(self, line: Line) -> None:
        for marker in line.markers:
            if marker is None:
                self.write(Op.NoLine, [])
            else:
                self.write(Op.Line, [marker[0].id, *marker[1:]])

    def write_instructions(self, instructions: list[Instruction]) -> None:
        line: Line | None = None
        op = Op.Nop
        for instruction in instructions:
            # Nothing may come between a merge instruction and its branch.
            if instruction.line is not line and op not in MERGES:
                self.change_line(line, instruction.line)
                line = instruction.line
            op = instruction.op
            if op in TERMINATORS:
                line = None
            operands = [] if instruction.type is NO_TYPE else [instruction.type.id]
            if instruction.id:
                operands.append(instruction.id)
            if op >= GLSL_BASE:
                operands += (self.glsl if op < DEBUG_BASE else self.debug, op & 0xFFFF)
                op = Op.ExtInst if op < FORWARD_DEBUG_BASE else Op.ExtInstWithForwardRefsKHR
            if instruction.literals and leading_ids(op)[1]:
                operands += _interleave(instruction)
            else:
                for arg in instruction.args:
                    operands.append(arg.id)
                operands += instruction.literals
            self.write(op, operands)

    def change_line(self, old: Line | None, new: Line | None) -> None:
        if new is not None and new.markers:
            self.write_line(new)
        elif old is not None and old.markers and old.markers[-1] is not None:
            self.write(Op.NoLine, [])


def _interleave(instruction: Instruction) -> list[int]:
    ids = [arg.id for arg in reversed(instruction.args)]
    literals = list(reversed(instruction.literals))
    words: list[int] = []

    def take_literal() -> int:
        words.append(literals.pop())
        return words[-1]

    if instruction.op == Op.Switch:
        words += (ids.pop(), ids.pop())
        words_per_case = len(literals) // len(ids)
        while ids:
            words += (*(literals.pop() for _ in range(words_per_case)), ids.pop())
    else:
        walk_operands(instruction.op, lambda: words.append(ids.pop()), take_literal, lambda: bool(ids or literals))
    return words
