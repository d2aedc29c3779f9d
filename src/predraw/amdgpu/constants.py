"""Inline constants, the one model of how a packed instruction reads an operand, and the search over that model."""

import functools
import itertools
import struct
from enum import Enum
from typing import NamedTuple

INLINE_INTEGERS = range(-16, 65)
# Positive values come first, so that they win ties in the search.
INLINE_FLOATS = ("0.5", "1.0", "2.0", "4.0", "0.15915494", "-0.5", "-1.0", "-2.0", "-4.0")
WORD = 0xFFFFFFFF

Pair = tuple[int, int]


class Element(Enum):
    """What the two halves of a packed operand hold."""

    F16 = "f16"
    I16 = "i16"
    F32 = "f32"


class Selection(NamedTuple):
    """One operand's bit of each modifier. The fields have the assembler's names, order and defaults."""

    op_sel: int = 0
    op_sel_hi: int = 1
    neg_lo: int = 0
    neg_hi: int = 0


class InlineOperand(NamedTuple):
    constant: str
    selection: Selection


def float_bits(text: str, code: str) -> int:
    """The bits of a number in the `struct` format e, f or d."""
    return int.from_bytes(struct.pack(f"<{code}", float(text)), "little")


def inline_word(constant: str, element: Element) -> int:
    """The 32 bits that an inline constant stands for. Integer instructions get a float's f32 bits."""
    if constant in INLINE_FLOATS:
        return float_bits(constant, "e" if element is Element.F16 else "f")
    return int(constant) & WORD


def split(word: int) -> Pair:
    return word & 0xFFFF, word >> 16


def read(halves: Pair, selection: Selection, element: Element) -> Pair:
    """The (low, high) bits that the instruction computes with."""
    sign = {Element.F16: 1 << 15, Element.F32: 1 << 31, Element.I16: 0}[element]
    return halves[selection.op_sel] ^ sign * selection.neg_lo, halves[selection.op_sel_hi] ^ sign * selection.neg_hi


@functools.cache
def inline_pairs(element: Element) -> dict[Pair, InlineOperand]:
    """Every pair that needs no literal, with the spelling that departs least from the default modifiers."""
    negations = (0,) if element is Element.I16 else (0, 1)
    # What the high half of a 64-bit inline constant holds is not documented, so packed f32 never reads it.
    selectors = (0,) if element is Element.F32 else (0, 1)
    selections = itertools.starmap(Selection, itertools.product(selectors, selectors, negations, negations))
    pairs: dict[Pair, InlineOperand] = {}
    for selection in sorted(selections, key=_departures):
        for constant in (*map(str, sorted(INLINE_INTEGERS, key=abs)), *INLINE_FLOATS):
            word = inline_word(constant, element)
            halves = (word, 0) if element is Element.F32 else split(word)
            pairs.setdefault(read(halves, selection, element), InlineOperand(constant, selection))
    return pairs


@functools.cache
def inline_words(element: Element) -> frozenset[int]:
    """The words that the assembler encodes as an inline constant, however they are spelled."""
    return frozenset(inline_word(constant, element) for constant in (*map(str, INLINE_INTEGERS), *INLINE_FLOATS))


def _departures(selection: Selection) -> int:
    return sum(bit != default for bit, default in zip(selection, Selection(), strict=True))
