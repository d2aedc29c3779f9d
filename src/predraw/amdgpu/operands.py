"""Splits an instruction into operands, and reads their registers and numbers.

A set of registers is an integer with one bit for each, so a range such as `s[4:7]` needs no special care.
"""

import functools
import re
from typing import NamedTuple

from predraw.amdgpu.constants import INLINE_FLOATS, INLINE_INTEGERS, WORD

_FIRST_VECTOR = 128
SGPRS = (1 << 106) - 1
VCC = 3 << 106
M0 = 1 << 124
EXEC = 3 << 126
SCALARS = (1 << _FIRST_VECTOR) - 1
VECTORS = ((1 << 512) - 1) << _FIRST_VECTOR
EVERYTHING = SCALARS | VECTORS

_FILES = {"s": (0, 106), "ttmp": (108, 16), "v": (_FIRST_VECTOR, 256), "a": (384, 256), "acc": (384, 256)}
_NAMED = {"vcc": VCC, "vcc_lo": 1 << 106, "vcc_hi": 1 << 107, "vccz": VCC, "src_vccz": VCC, "m0": M0}
_NAMED |= {"exec": EXEC, "exec_lo": 1 << 126, "exec_hi": 1 << 127, "execz": EXEC, "src_execz": EXEC}
_INDEX = r"\s*(0|[1-9]\d{0,2})\s*"
_REGISTER = re.compile(
    rf"(?<![\w.$@])(?:(s|v|a|acc|ttmp)(?:(\d{{1,9}})\b|\s*\[(?:{_INDEX}(?::{_INDEX})?\])?)|({'|'.join(_NAMED)})\b)"
)
_INTEGER = re.compile(r"(-?)(?:0[xX]([0-9a-fA-F]{1,16})|0[bB]([01]{1,64})|(0[0-7]{0,22})|([1-9]\d{0,19}))")
_PIECE = re.compile(r"(?:[^,\[(]++|\[[^\]]*+\]?|\([^)]*+\)?)++")
# A word after a finished operand. After an operator it would be part of an expression.
_FIRST_MODIFIER = re.compile(r"(?<=[\w\])|])\s++(?=[A-Za-z_])")

Span = tuple[int, int]


class Operand(NamedTuple):
    text: str
    # Every register that the text mentions, or None if they cannot be told, as in `v[base+1]`.
    registers: int | None
    # Whether the text is one whole register or range and nothing else, unlike `-v1` or `v1.l`.
    is_register: bool
    integer: int | None

    @property
    def is_inline(self) -> bool:
        """Whether the text is an inline constant whatever the operand's type."""
        return self.text in INLINE_FLOATS if self.integer is None else self.integer in INLINE_INTEGERS

    @property
    def word(self) -> int | None:
        """The 32 bits of an integer that fits them."""
        return self.integer & WORD if self.integer is not None and -(1 << 31) <= self.integer <= WORD else None


def split_operands(code: str, start: int, end: int) -> tuple[list[Span], Span]:
    """Where the operands in `code[start:end]` are, and where the modifiers after them are."""
    spans = []
    for piece in _PIECE.finditer(code, start, end):
        text = piece[0]
        if stripped := text.strip():
            first = piece.start() + len(text) - len(text.lstrip())
            spans.append((first, first + len(stripped)))
    if not spans:
        return [], (end, end)
    first, last = spans[-1]
    gap = _FIRST_MODIFIER.search(code, first + 1, last)
    if gap is None:
        return spans, (last, last)
    return [*spans[:-1], (first, gap.start())], (gap.end(), last)


@functools.lru_cache(maxsize=1 << 14)
def parse_operand(text: str) -> Operand:
    if number := _INTEGER.fullmatch(text):
        digits = number.lastindex or 0
        return Operand(text, 0, False, int(number[1] + number[digits], {2: 16, 3: 2, 4: 8, 5: 10}[digits]))
    mentions = list(_REGISTER.finditer(text))
    masks = [_mask(mention) for mention in mentions]
    # Two registers outside a list mean that a comma was left out, and positions cannot be trusted.
    if not all(masks) or (len(masks) > 1 and not text.startswith("[")):
        return Operand(text, None, False, None)
    whole = len(mentions) == 1 and mentions[0][0] == text
    return Operand(text, functools.reduce(int.__or__, masks, 0), whole, None)


def each_register(registers: int) -> list[int]:
    """The single registers of a set, lowest first."""
    singles = []
    while registers:
        singles.append(registers & -registers)
        registers &= registers - 1
    return singles


def _mask(mention: re.Match[str]) -> int:
    file, single, low, high, name = mention.groups()
    if name:
        return _NAMED[name]
    if not (single or low):
        return 0
    base, count = _FILES[file]
    first, last = int(single or low), int(single or high or low)
    return ((1 << last - first + 1) - 1) << base + first if first <= last < count else 0
