"""Tells an instruction's ids from its literals, by the grammar, and names opcodes and enumerants."""

import functools
import struct
from collections.abc import Callable, Sequence

from predraw.spirv.enums import Op
from predraw.spirv.grammar import MASK_OPERANDS, OPERANDS
from predraw.support.errors import PredrawError

MAGIC = 0x07230203
MAX_ID_BOUND = 4_194_303
MAX_WORDS = 0xFFFF


class MalformedModule(PredrawError):
    """The bytes are not a SPIR-V module. The message gives the cause, and the caller adds the file."""


class UnsupportedModule(PredrawError):
    """The module is well framed, but holds something whose operands we cannot tell apart."""


def pack_string(text: str) -> tuple[int, ...]:
    """The words of a literal string."""
    data = text.encode(errors="surrogateescape")
    count = len(data) // 4 + 1
    return struct.unpack(f"<{count}I", data.ljust(4 * count, b"\0"))


def unpack_string(words: Sequence[int]) -> str:
    """The literal string at the start of `words`."""
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode(errors="surrogateescape")


def enum_name(enum: type, value: int) -> str:
    """The grammar's name for a value of a class in `enums`, or its number."""
    return _names(enum).get(value, str(value))


def op_name(op: int) -> str:
    """An opcode as a disassembler spells it."""
    name = enum_name(Op, op)
    return name.removeprefix("Glsl") if name.startswith(("Glsl", "Debug")) else f"Op{name}"


@functools.cache
def _names(enum: type) -> dict[int, str]:
    return {value: name for name, value in reversed(dict(vars(enum)).items()) if not name.startswith("__")}


@functools.cache
def leading_ids(op: int) -> tuple[int, bool]:
    """How many operands at the front are ids, and whether an id can also follow a literal."""
    _, _, required, optional, repeated = OPERANDS[op]
    letters = required + optional + repeated
    rest = letters.lstrip("i")
    if repeated and not rest:
        return MAX_WORDS, False
    return len(letters) - len(rest), bool(rest.strip("lsn") or "i" in repeated)


def walk_operands(
    op: int, take_id: Callable[[], object], take_literal: Callable[[], int], remain: Callable[[], bool]
) -> None:
    """Call `take_id` or `take_literal` for each operand word in turn. Decoding and encoding both go through here."""

    def take(letters: str) -> None:
        for letter in letters:
            if letter == "i":
                take_id()
                continue
            word = take_literal()
            if letter == "s":
                while word >> 24:
                    word = take_literal()
            elif letter == "n":
                while remain():
                    take_literal()
            elif letter == "o":
                if word not in OPERANDS or word == Op.SpecConstantOp:
                    raise UnsupportedModule(f"opcode {word} in OpSpecConstantOp is newer than predraw's grammar")
                walk_operands(word, take_id, take_literal, remain)
            elif letter != "l":
                known = MASK_OPERANDS[letter]
                if word & ~sum(known):
                    raise UnsupportedModule(f"the mask {word:#x} of {op_name(op)} is newer than predraw's grammar")
                take("".join(brought for bit, brought in known.items() if word & bit))

    _, _, required, optional, repeated = OPERANDS[op]
    take(required)
    for letter in optional:
        if remain():
            take(letter)
    while repeated and remain():
        take(repeated)
