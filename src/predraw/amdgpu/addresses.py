"""Pins the instructions whose size an address depends on. The assembler recomputes labels, but not numbers."""

import re

from predraw.amdgpu.functions import Function, alignment
from predraw.amdgpu.instructions import Instruction
from predraw.amdgpu.opcodes import Trait, Unit
from predraw.amdgpu.operands import parse_operand
from predraw.amdgpu.statements import SYMBOL, Statement, StatementKind

_ANYWHERE = 1 << 32
# How many instructions may lie between `s_getpc_b64` and the additions that make it an address.
_GETPC_WINDOW = 16
_NUMBERED_LABEL = re.compile(r"\d+[bf]")
_HIDDEN_DISTANCE = re.compile(
    r"s_(c?branch\w*|call_b64[^,\n]*,)[ \t]++(?![A-Za-z_.$][\w.$]++[ \t]*+(?:[\r\n]|$))|s_getpc|\.(org|long|include)\b",
    re.IGNORECASE,
)
_PRELOAD_HEADER = re.compile(r"s_(load_\w+|waitcnt|branch|trap|nop)")
_PRELOAD_HEADER_WORDS = 64


def pin_addresses(functions: list[Function], statements: list[Statement], preloading: set[str]) -> list[Statement]:
    """Fill in each function's `pinned` and `body`. Returns the statements that made whole functions untouchable.

    `preloading` names the kernels that firmware may enter 256 bytes after their label.
    """
    labels = {statement.name for statement in statements if statement.kind is StatementKind.LABEL}
    hidden_distances = any(
        statement.name == ".include"
        or (statement.kind is StatementKind.BLOCK and _HIDDEN_DISTANCE.search(statement.code))
        for statement in statements
    )
    causes = []
    for position, function in enumerate(functions):
        _find_header(function, function.name in preloading)
        inner = [extra for index, extra in function.extras if _is_inside(function, index, extra)]
        function.obstacle = function.obstacle or next((extra for extra in inner if not alignment(extra)), None)
        distances = _instruction_distances(function, labels, hidden_distances)
        distances += [(0, 0, extra) for extra in inner if _may_encode_distance(extra, hidden_distances)]
        if distances:
            causes.append(distances[0][2])
            # Padding between a branch and its target changes when any earlier code does.
            first = -_ANYWHERE if any(map(alignment, inner)) else min(start for start, _, _ in distances)
            last = max(end for _, end, _ in distances)
            _freeze(functions, position, first, last, distances[0][2])
            if last == _ANYWHERE:
                break
    return causes


def _is_inside(function: Function, index: int, extra: Statement) -> bool:
    """Whether control can reach a directive, other than the one that ends a preload header."""
    if extra.kind is StatementKind.BLOCK:
        return True
    if index == len(function.code):
        return Trait.NO_FALLTHROUGH not in function.code[-1].traits
    return not (index == function.body > 0 and _ends_header(extra)) and bool(index or function.labels)


def _ends_header(extra: Statement) -> bool:
    return extra.code.replace(",", " ").split() in ([".p2align", "8"], [".fill", "63", "4", "0xbf800000"])


def _find_header(function: Function, preloads: bool) -> None:
    end = next((index for index, extra in function.extras if index and _ends_header(extra)), len(function.code))
    fits = end < min(len(function.code), _PRELOAD_HEADER_WORDS // 2)
    if fits and all(_PRELOAD_HEADER.fullmatch(instruction.name) for instruction in function.code[:end]):
        function.body = end
        function.pinned.update(range(end))
    elif preloads:
        function.obstacle = function.obstacle or function.places[0]
        function.pinned.update(range(min(_PRELOAD_HEADER_WORDS, len(function.code))))


def _instruction_distances(function: Function, labels: set[str], hidden: bool) -> list[tuple[int, int, Statement]]:
    """For each distance given as a number, the range of indices that it may span. An instruction is a word or more."""
    distances = []
    for index, instruction in enumerate(function.code):
        words: int | None = None
        if instruction.name == "s_getpc_b64":
            words = _pin_getpc(function, index, labels)
        elif instruction.name == "s_call_b64" or instruction.name.startswith(("s_branch", "s_cbranch", "s_subvector")):
            words = _branch_distance(instruction, labels)
        elif hidden and instruction.unit is Unit.UNKNOWN:
            words = 0
        if words is not None:
            span = (-words, words) if words == _ANYWHERE else sorted((index, index + 1 + words))
            distances.append((span[0], span[1], function.places[index]))
    return distances


def _branch_distance(branch: Instruction, labels: set[str]) -> int | None:
    target = branch.operands[-1] if branch.operands and not branch.modifiers else parse_operand("")
    if _is_label(target.text, labels):
        return None
    return _ANYWHERE if target.integer is None else _signed(target.integer, 16)


def _is_label(text: str, labels: set[str]) -> bool:
    return _NUMBERED_LABEL.fullmatch(text) is not None or (not text.isdigit() and text.strip('"') in labels)


def _pin_getpc(function: Function, index: int, labels: set[str]) -> int | None:
    """`sym@rel32@lo+4` counts bytes from `s_getpc_b64`, so what lies between must stay. Returns other distances."""
    address = function.code[index].writes
    following = enumerate(function.code[index + 1 : index + 1 + _GETPC_WINDOW], index + 1)
    additions = [(at, add) for at, add in following if add.name.startswith(("s_add", "s_sub")) and add.reads & address][
        :2
    ]
    if not additions:
        return _ANYWHERE
    offsets = [operand for operand in additions[0][1].operands if operand.registers == 0]
    if len(offsets) != 1:
        return _ANYWHERE
    if offsets[0].integer is not None:
        return _signed(offsets[0].integer, 32) // (4 if "add" in additions[0][1].name else -4)
    named = [symbol for symbol in SYMBOL.findall(offsets[0].text) if _is_label(symbol, labels)]
    if len(additions) < 2 or not ("@" in offsets[0].text or named):
        return _ANYWHERE
    function.pinned.update(range(index, additions[1][0] + 1))
    return None


def _may_encode_distance(extra: Statement, hidden: bool) -> bool:
    if extra.kind is StatementKind.BLOCK:
        return hidden
    if extra.name != ".long":
        return not alignment(extra)
    # Branches start with the byte 0xbf, and `s_getpc_b64` with 0xbe. 0xbf80 is `s_nop`.
    words = [parse_operand(word.strip()).word for word in extra.arguments.split(",")]
    return any(word is None or (word >> 24 in (0xBE, 0xBF) and word >> 16 != 0xBF80) for word in words)


def _freeze(functions: list[Function], position: int, first: int, last: int, cause: Statement) -> None:
    """Pin a function, and the neighbours that its indices from `first` to `last` run into."""
    frozen = [functions[position]]
    for step, reach in (-1, -first), (1, last + 1 - len(frozen[0].code)):
        neighbour = position + step
        while reach > 0 and 0 <= neighbour < len(functions):
            frozen.append(functions[neighbour])
            reach -= len(functions[neighbour].code)
            neighbour += step
    for function in frozen:
        function.obstacle = function.obstacle or cause
        if len(function.pinned) < len(function.code):
            function.pinned.update(range(len(function.code)))


def _signed(number: int, bits: int) -> int:
    return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
