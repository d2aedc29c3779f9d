"""Bytes to a `Module`.

This checks what the IR rests on: framing, operand counts, that ids are defined once and before their use, and the
shape of functions, blocks and declarations. The type rules of other instructions are left to `spirv-val`.
"""

from typing import NoReturn

from predraw.spirv.declarations import TypeSizes, type_fault, value_fault
from predraw.spirv.enums import DEBUG_BASE, GLSL_BASE, Capability, Op
from predraw.spirv.framing import HEADER_WORDS, check_framing, read_words
from predraw.spirv.grammar import CLASSES, OPERANDS
from predraw.spirv.ir import MERGES, NO_BLOCK, NO_TYPE, TERMINATORS, Block, Function, Instruction, Line, Type
from predraw.spirv.module import DEBUG_SET, GLSL_SET, Module
from predraw.spirv.operands import (
    MAX_WORDS,
    MalformedModule,
    UnsupportedModule,
    leading_ids,
    op_name,
    unpack_string,
    walk_operands,
)
from predraw.spirv.sections import SECTION_OPS, Sections

FORWARD_DEBUG_BASE = DEBUG_BASE + 0x10000
"""Debug instructions that are spelled with `OpExtInstWithForwardRefsKHR`."""

_FIRST_EXTENSION_OPCODE = 4096
"""Revisions of an extension add optional operands to its instructions."""
_TYPES = frozenset(CLASSES["Type-Declaration"])
_GLOBALS = _TYPES | {*CLASSES["Constant-Creation"], Op.Variable, Op.UntypedVariableKHR, Op.Undef, Op.PoisonKHR}
_EXTENDED = frozenset({Op.ExtInst, Op.ExtInstWithForwardRefsKHR})
_ONLY_GLOBAL = SECTION_OPS | (_GLOBALS - {Op.Variable, Op.UntypedVariableKHR, Op.Undef, Op.PoisonKHR})
_STRUCTURE = frozenset({Op.Function, Op.FunctionParameter, Op.FunctionEnd, Op.Label, Op.Line, Op.NoLine})
# Which operands of each must be labels of the same function.
_LABELS = {
    Op.Branch: slice(0, None),
    Op.BranchConditional: slice(1, None),
    Op.Switch: slice(1, None),
    Op.SelectionMerge: slice(0, None),
    Op.LoopMerge: slice(0, None),
    Op.Phi: slice(1, None, 2),
}
_NAMES_FUNCTION = frozenset(
    {
        Op.FunctionCall,
        Op.CooperativeMatrixPerElementOpEXT,
        Op.CooperativeMatrixReduceEXT,
        Op.CooperativeMatrixLoadTensorNV,
    }
)
_NEEDS_CARE = _ONLY_GLOBAL | _STRUCTURE | _EXTENDED | TERMINATORS | _NAMES_FUNCTION | {*_LABELS}

_operand_layouts: dict[int, tuple[int, int, int]] = {}
"""By an instruction's first word: its opcode, where its id operands start, and where its literals start.

The first word holds the opcode and the length. An entry is made once `read_one` has checked that pair against the
grammar, so that `read_plain_run` can skip the check.
"""


def decode(data: bytes) -> Module:
    """Decode a module, or raise `MalformedModule` or `UnsupportedModule`."""
    words, byte_order = read_words(data)
    decoder = _Decoder(words)
    decoder.module.byte_order = byte_order
    try:
        decoder.run()
    except (MalformedModule, UnsupportedModule) as error:
        # Bad framing makes everything after it look wrong in some other way, so it is the cause to report.
        check_framing(words)
        # Extensions relax rules, so one that we do not know may make this valid. None allows a truncated module.
        unknown = set(decoder.module.capabilities).difference(vars(Capability).values())
        if unknown and isinstance(error, MalformedModule) and not str(error).startswith("truncated"):
            raise UnsupportedModule(f"capability {min(unknown)} is newer than predraw's grammar, and {error}") from None
        raise
    return decoder.module


class _Decoder:
    def __init__(self, words: tuple[int, ...]) -> None:
        self.words = words
        self.module = Module((words[1] >> 16, words[1] >> 8 & 0xFF))
        self.module.generator, self.module.bound, self.module.schema = words[2:HEADER_WORDS]
        self.values: dict[int, Instruction] = {}
        self.sections = Sections(self.module, self.values)
        self.position = HEADER_WORDS
        self.function: Function | None = None
        self.block = NO_BLOCK
        self.line: Line | None = None
        self.line_ends_at = 0
        self.forward_references: list[tuple[Instruction, tuple[int, ...]]] = []
        self.forward_pointers: dict[int, Type] = {}
        self.type_sizes = TypeSizes()
        self.set_names: dict[Instruction, str] = {}

    def run(self) -> None:
        if self.module.version > (1, 6):
            raise UnsupportedModule(f"SPIR-V 1.{self.module.version[1]} is newer than predraw's grammar")
        words = self.words
        try:
            while self.position < len(words):
                if self.block is not NO_BLOCK:
                    self.read_plain_run()
                if self.position < len(words):
                    self.read_one()
            if self.function is not None:
                raise MalformedModule("truncated: the last function has no end")
            self.module.end_line = self.line if self.line_ends_at == len(words) else None
            self.resolve_forward()
            self.sections.finish()
        except KeyError as error:
            raise MalformedModule(f"id %{error.args[0]} is undefined, or used before its definition") from None
        if self.forward_pointers:
            raise MalformedModule(f"id %{next(iter(self.forward_pointers))} is undefined")
        if not self.module.entry_points and Capability.Linkage not in self.module.capabilities:
            raise MalformedModule("truncated or incomplete: it has no entry point")
        if self.values and not (min(self.values) > 0 and max(self.values) < self.module.bound):
            raise MalformedModule(f"an id is 0 or not below the id bound, {self.module.bound}")
        if Capability.Kernel in self.module.capabilities:
            raise UnsupportedModule("it is an OpenCL kernel, whose control flow need not be structured")
        if Capability.Linkage not in self.module.capabilities and not all(f.blocks for f in self.module.functions):
            raise MalformedModule("a function has no body")

    def read_plain_run(self) -> None:
        """Read the instructions that need no special care. Nearly all are such, so this loop is written for speed."""
        words, values, block, line = self.words, self.values, self.block, self.line
        position, total, previous = self.position, len(words), block.prev
        while position < total:
            first = words[position]
            end = position + (first >> 16)
            if first not in _operand_layouts or end > total:
                break
            op, ids_at, literals_at = _operand_layouts[first]
            args = []
            for word in words[position + ids_at : position + literals_at]:
                args.append(values[word])
            if ids_at == 1:
                instruction = Instruction(op, NO_TYPE, args, words[position + literals_at : end])
            else:
                type, result = values[words[position + 1]], words[position + 2]
                if result in values or not isinstance(type, Type):
                    break
                instruction = values[result] = Instruction(op, type, args, words[position + literals_at : end])
                instruction.id = result
            instruction.block = block
            instruction.line = line
            instruction.prev = previous
            previous.next = instruction
            previous = instruction
            position = end
        previous.next = block
        block.prev = previous
        self.position = position

    def read_one(self) -> None:
        first = self.words[self.position]
        op, length = first & 0xFFFF, first >> 16
        operands = self.words[self.position + 1 : self.position + length]
        if len(operands) != length - 1:
            self.fail(op, "is truncated")
        if op not in OPERANDS:
            raise UnsupportedModule(f"opcode {op} is newer than predraw's grammar")
        has_type, has_result, required, _, _ = OPERANDS[op]
        if len(operands) < has_type + has_result + len(required):
            self.fail(op, "has too few operands")
        if op in _ONLY_GLOBAL and self.function is not None:
            self.fail(op, "is inside a function")
        if op in SECTION_OPS:
            self.sections.read(op, operands)
        elif op == Op.Line or op == Op.NoLine:
            self.read_line(op, operands)
        elif op == Op.TypeForwardPointer:
            self.read_forward_pointer(operands)
        else:
            self.read_instruction(op, has_type, has_result, operands)
        self.position += length

    def read_line(self, op: int, operands: tuple[int, ...]) -> None:
        if op == Op.Line and self.values[operands[0]].op != Op.String:
            self.fail(op, "names no file")
        marker = (self.values[operands[0]], operands[1], operands[2]) if op == Op.Line else None
        run = self.line.markers if self.line is not None and self.line_ends_at == self.position else ()
        # Only the last of a run counts. A few more are kept so that real modules encode to the same bytes.
        self.line = Line((*run[-63:], marker))
        self.line_ends_at = self.position + 1 + len(operands)

    def read_forward_pointer(self, operands: tuple[int, ...]) -> None:
        pointer = self.values.get(operands[0])
        if pointer is None or pointer.op != Op.TypePointer:
            pointer = self.forward_pointers[operands[0]] = Type(Op.TypePointer, NO_TYPE, [], operands[1:2])
            self.define(pointer, operands[0])
        declaration = Instruction(Op.TypeForwardPointer, NO_TYPE, [pointer], operands[1:2])
        declaration.line = self.line
        self.module.globals.append(declaration)

    def read_instruction(self, op: int, has_type: bool, has_result: bool, operands: tuple[int, ...]) -> None:
        type = self.as_type(op, self.values[operands[0]]) if has_type else NO_TYPE
        result = operands[has_type] if has_result else 0
        rest = operands[has_type + has_result :]
        if op in _EXTENDED:
            op, ids, literals = self.split_extended(op, rest)
        else:
            ids, literals = self.split(op, rest)
            if op not in _NEEDS_CARE and has_type == has_result and not (literals and leading_ids(op)[1]):
                ids_at = 1 + has_type + has_result
                _operand_layouts[self.words[self.position]] = op, ids_at, ids_at + len(ids)
        has_forward_references = op in _LABELS or op in _NAMES_FUNCTION or op >= FORWARD_DEBUG_BASE
        args = [] if has_forward_references else [self.values[word] for word in ids]
        instruction = self.create(op, type, args, literals, result)
        if has_forward_references:
            self.forward_references.append((instruction, ids))
        if has_result and not instruction.id:
            self.define(instruction, result)
        instruction.line = self.line
        self.place(instruction)

    def create(self, op: int, type: Type, args: list[Instruction], literals: tuple[int, ...], id: int) -> Instruction:
        if op == Op.Label:
            if self.function is None or self.block is not NO_BLOCK:
                self.fail(op, "is outside a function, or follows a block with no terminator")
            return Block(self.function)
        if op == Op.Function:
            if args[0].op != Op.TypeFunction or args[0].args[0] is not type:
                self.fail(op, "does not match its function type")
            return Function(self.as_type(op, args[0]), literals[0])
        if op not in _TYPES:
            value = Instruction(op, type, args, literals)
            if op in _GLOBALS and (fault := value_fault(value)):
                self.fail(op, fault)
            return value
        if op <= Op.TypeFunction:
            for arg in args[:1] if op == Op.TypeArray else args:
                self.as_type(op, arg)
        if op == Op.TypePointer and id in self.forward_pointers:
            pointer = self.forward_pointers.pop(id)
            pointer.rewrite(op, args, literals)
            return pointer
        declared = Type(op, type, args, literals)
        if fault := type_fault(declared):
            self.fail(op, fault)
        self.type_sizes.add(declared)
        return declared

    def place(self, instruction: Instruction) -> None:
        op, function = instruction.op, self.function
        if self.block is not NO_BLOCK:
            if op in _STRUCTURE:
                self.fail(op, "follows a block with no terminator")
            instruction.move_before(self.block)
            if op in TERMINATORS:
                self.block, self.line = NO_BLOCK, None
        elif function is None:
            if isinstance(instruction, Function):
                self.function = instruction
                self.module.functions.append(instruction)
            elif op in _GLOBALS or op == Op.ExtInst or op >= DEBUG_BASE:
                if self.module.functions:
                    raise UnsupportedModule(f"{op_name(op)} stands between functions")
                self.module.globals.append(instruction)
            elif op in (*CLASSES["Reserved"], *CLASSES["@exclude"], *CLASSES["Graph"], *CLASSES["Mode-Setting"]):
                raise UnsupportedModule(f"predraw does not model {op_name(op)} outside functions")
            else:
                self.fail(op, "is outside a function")
        elif isinstance(instruction, Block):
            self.block = instruction
            function.blocks.append(instruction)
        elif op == Op.FunctionParameter and not function.blocks:
            function.parameters.append(instruction)
        elif op == Op.FunctionEnd:
            if len(function.parameters) != len(function.args[0].args) - 1:
                self.fail(op, "ends a function whose parameters do not match its type")
            function.end_line, self.function = self.line, None
        elif op == Op.DebugNoScope or op == Op.DebugNoLine:
            # spirv-opt puts these after a terminator, where the scope and the line have ended anyway.
            instruction.remove()
        elif op >= DEBUG_BASE or op == Op.ExtInst:
            raise UnsupportedModule(f"{op_name(op)} stands between blocks")
        else:
            self.fail(op, "is outside a block")

    def split(self, op: int, operands: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """An instruction's ids and its literals."""
        count, interleaved = leading_ids(op)
        if not interleaved or len(operands) <= count:
            _, _, required, optional, repeated = OPERANDS[op]
            most = MAX_WORDS if repeated or (required + optional).strip("il") else len(required + optional)
            if len(operands) > most and op >= _FIRST_EXTENSION_OPCODE and op < GLSL_BASE:
                raise UnsupportedModule(f"{op_name(op)} has an operand that is newer than predraw's grammar")
            if not len(required) <= len(operands) <= most or (op == Op.Phi and len(operands) % 2):
                self.fail(op, "has the wrong number of operands")
            return operands[:count], operands[count:]
        if op == Op.Switch:
            step = 3 if self.values[operands[0]].type.width > 32 else 2
            cases = operands[2:]
            if len(cases) % step:
                self.fail(op, "has a case with no label")
            return operands[:2] + cases[step - 1 :: step], tuple(w for at, w in enumerate(cases, 1) if at % step)
        pending = list(reversed(operands))
        ids: list[int] = []
        literals: list[int] = []

        def take_literal() -> int:
            literals.append(pending.pop())
            return literals[-1]

        try:
            walk_operands(op, lambda: ids.append(pending.pop()), take_literal, lambda: bool(pending))
        except IndexError:
            self.fail(op, "has too few operands")
        if pending:
            self.fail(op, "has too many operands")
        return tuple(ids), tuple(literals)

    def split_extended(self, op: int, operands: tuple[int, ...]) -> tuple[int, tuple[int, ...], tuple[int, ...]]:
        """Give instructions of the two sets that we model their own opcodes."""
        imported, number = self.values[operands[0]], operands[1]
        if imported.op != Op.ExtInstImport:
            self.fail(op, "names no instruction set")
        if imported not in self.set_names:
            name = unpack_string(imported.literals)
            # Encoding spells our opcodes with a set's first import, so a second one stays opaque.
            if imported is self.module.debug_import():
                name = DEBUG_SET
            elif name.startswith(DEBUG_SET):
                raise UnsupportedModule("it imports debug information twice")
            elif imported is not self.module.find_import(name):
                name += " again"
            self.set_names[imported] = name
        name = self.set_names[imported]
        if name == GLSL_SET and op == Op.ExtInst and GLSL_BASE + number in OPERANDS:
            return GLSL_BASE + number, *self.split(GLSL_BASE + number, operands[2:])
        if name == DEBUG_SET and number <= MAX_WORDS:
            self.module.has_debug_info = True
            return (DEBUG_BASE if op == Op.ExtInst else FORWARD_DEBUG_BASE) + number, operands[2:], ()
        if op != Op.ExtInst or not name.startswith((GLSL_SET, "NonSemantic.", "SPV_AMD_")):
            raise UnsupportedModule(f"predraw does not know the operands of the instruction set {name!r}")
        return op, (operands[0], *operands[2:]), (number,)

    def resolve_forward(self) -> None:
        values = self.values
        for instruction, ids in self.forward_references:
            instruction.set_args([values[word] for word in ids])
            op, args = instruction.op, instruction.args
            if op in _LABELS:
                for label in args[_LABELS[op]]:
                    if not isinstance(label, Block) or label.function is not instruction.block.function:
                        raise MalformedModule(f"{op_name(op)} names %{label.id}, which is no label of its function")
                if op in MERGES and instruction.next.op not in TERMINATORS:
                    if instruction.next.op >= DEBUG_BASE:
                        raise UnsupportedModule(f"{op_name(instruction.next.op)} follows a merge instruction")
                    raise MalformedModule(f"{op_name(op)} is not followed by a branch")
            elif op == Op.FunctionCall:
                callee, *arguments = args
                if not isinstance(callee, Function) or len(callee.parameters) != len(arguments):
                    raise MalformedModule(f"the call %{instruction.id} does not match its function")

    def define(self, instruction: Instruction, id: int) -> None:
        if self.values.setdefault(id, instruction) is not instruction:
            raise MalformedModule(f"id %{id} is defined twice")
        instruction.id = id

    def as_type(self, op: int, value: Instruction) -> Type:
        if not isinstance(value, Type):
            self.fail(op, f"uses %{value.id} as a type")
        return value

    def fail(self, op: int, cause: str) -> NoReturn:
        raise MalformedModule(f"{op_name(op)} at word {self.position} {cause}")
