"""Groups statements into functions, and records the changes made to them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from predraw.amdgpu.instructions import DELETED, Instruction, decode
from predraw.amdgpu.opcodes import Trait, Unit
from predraw.amdgpu.statements import SYMBOL, Statement, StatementKind

_SECTION_CHANGES = {".text", ".data", ".bss", ".rodata", ".section", ".pushsection", ".popsection", ".previous"}
_EMITS_NOTHING = re.compile(
    r"|\.(loc|file|cfi_\w+|set|equ|equiv|type|size|globl|global|weak|hidden|protected|local|ident|addrsig\w*)"
    r"|\.(amdgcn_target|amdhsa_\w+|end_amdhsa_kernel|amdgpu_lds)"
)
# Alignment with no fill value pads code with `s_nop`.
_NOP_PADDING = re.compile(r"\.(p2align|balign|align)\s+([1-9]\d?|128|256)")
_REGISTER_BITS = re.compile(r"hwreg\(\w+,\s*(\d\d?),\s*(\d\d?)\)")
_FIRST_REDIRECTING_BIT = 27
_MACRO_NAME = re.compile(r"\.macro\s+([\w.$]+)", re.IGNORECASE)


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass
class Function:
    """A run of instructions in one section. Instructions are named by their index, which deletion does not change."""

    name: str
    code: list[Instruction] = field(default_factory=list)
    places: list[Statement] = field(default_factory=list)
    # Labels, data, padding and blocks, each with the index of the instruction that follows it.
    labels: list[tuple[int, Statement]] = field(default_factory=list)
    extras: list[tuple[int, Statement]] = field(default_factory=list)
    # Where code that the flow graph does not show may jump or fall in.
    side_entries: set[int] = field(default_factory=set)
    # Instructions that must keep their size, since an address depends on it.
    pinned: set[int] = field(default_factory=set)
    # The first instruction after a header that firmware may skip.
    body: int = 0
    # What limits the function to folds within one instruction.
    obstacle: Statement | None = None
    edits: dict[int, list[list[Edit]]] = field(default_factory=dict)

    def rewrite(self, index: int, edits: Iterable[Edit]) -> None:
        """Change parts of an instruction. Offsets refer to its current text."""
        self.edits.setdefault(index, []).append(ordered := sorted(edits))
        self.code[index] = decode(apply_edits(self.code[index].code, ordered))

    def delete(self, index: int) -> None:
        self.edits[index] = []
        self.code[index] = DELETED


def apply_edits(text: str, ordered: Iterable[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement in ordered:
        pieces += text[position:start], replacement
        position = end
    return "".join(pieces) + text[position:]


def find_functions(statements: list[Statement]) -> list[Function]:
    """The functions that hold any instruction, in order. Code outside a declared function forms a nameless one."""
    declared = {_first_symbol(statement) for statement in statements if _declares_function(statement)}
    blocks = [statement.code for statement in statements if statement.kind is StatementKind.BLOCK]
    macros = {name.lower() for block in blocks for name in _MACRO_NAME.findall(block)}
    functions = [function := Function("")]
    for statement in statements:
        index = len(function.code)
        if statement.kind is StatementKind.INSTRUCTION:
            is_macro = statement.name.lower() in macros
            instruction = Instruction(statement.code, "", Unit.UNKNOWN) if is_macro else decode(statement.code)
            function.code.append(instruction)
            function.places.append(statement)
            if instruction.unit is Unit.UNKNOWN or _may_redirect_registers(instruction):
                function.obstacle = function.obstacle or statement
        elif statement.kind is StatementKind.LABEL:
            # A second name for the same code is one more label of it.
            if statement.name in declared and (function.code or not function.name):
                functions.append(function := Function(statement.name))
            function.labels.append((len(function.code), statement))
        elif statement.name in _SECTION_CHANGES:
            functions.append(function := Function(""))
        elif statement.name != ".macro" and not _EMITS_NOTHING.fullmatch(statement.name):
            function.extras.append((index, statement))
    functions = [function for function in functions if function.code]
    _find_side_entries(functions, statements)
    return functions


def alignment(statement: Statement) -> int:
    """The bytes to which a directive aligns code, or 0 if it does anything else."""
    if (padding := _NOP_PADDING.fullmatch(statement.code)) is None:
        return 0
    return 1 << int(padding[2]) if padding[1] == "p2align" else int(padding[2])


def _may_redirect_registers(instruction: Instruction) -> bool:
    """The top bits of GFX9's MODE register turn on indexed registers and skip vector instructions."""
    if not instruction.name.startswith("s_setreg"):
        return False
    bits = _REGISTER_BITS.search(instruction.code)
    return int(bits[1]) + int(bits[2]) > _FIRST_REDIRECTING_BIT if bits else "HW_REG_FLAT_SCR" not in instruction.code


def _declares_function(statement: Statement) -> bool:
    return statement.name == ".amdhsa_kernel" or (statement.name == ".type" and statement.code.endswith("function"))


def _first_symbol(statement: Statement) -> str:
    symbol = SYMBOL.search(statement.arguments)
    return symbol[0].strip('"') if symbol else ""


def _find_side_entries(functions: list[Function], statements: list[Statement]) -> None:
    in_code = _symbols_in_code(functions, statements)
    anywhere = in_code | _symbols_in_directives(statements)
    for position, function in enumerate(functions):
        for index, label in function.labels:
            # `1:` can be defined many times, and is reached as `1b` or `1f`.
            if label.name in (in_code if label.name == function.name else anywhere) or label.name.isdigit():
                function.side_entries.add(index)
        if position and (not function.name or Trait.NO_FALLTHROUGH not in functions[position - 1].code[-1].traits):
            function.side_entries.add(0)


def _symbols_in_code(functions: list[Function], statements: list[Statement]) -> set[str]:
    """Those that instructions name, other than in a branch within one function."""
    texts = {statement.code for statement in statements if statement.kind is StatementKind.BLOCK}
    for function in functions:
        own = {label.name for _, label in function.labels}
        for instruction in (part for whole in function.code for part in whole.parts):
            if instruction.unit is Unit.UNKNOWN:
                texts.add(instruction.code)
            for operand in instruction.operands:
                if not operand.is_register and not (operand.text in own and Trait.BRANCH in instruction.traits):
                    texts.add(operand.text)
    return {symbol.strip('"') for text in texts for symbol in SYMBOL.findall(text)}


def _symbols_in_directives(statements: list[Statement]) -> set[str]:
    """Debug information and `.size` name labels too, but nothing jumps through them."""
    symbols: set[str] = set()
    in_debug_section = False
    for statement in statements:
        if statement.kind is StatementKind.DIRECTIVE:
            if statement.name in _SECTION_CHANGES:
                in_debug_section = _first_symbol(statement).startswith(".debug")
            elif not in_debug_section and statement.name not in (".size", ".type", ".loc", ".file"):
                symbols.update(symbol.strip('"') for symbol in SYMBOL.findall(statement.arguments))
    return symbols
