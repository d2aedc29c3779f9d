"""Guesses how likely a word is to change, from what it held while a program was watched.

Switches and counts are set once. So are the zeros and ones of unused features. A small whole float may be a count,
too. Any other float, and any entry of a matrix, may belong to a camera or a light that happened to stand still.
"""

from collections.abc import Iterable

from predraw.passes.specialize.memory import KnownMemory, Location
from predraw.spirv import bits_to_float

_INTEGER, _ZERO_OR_ONE, _IN_MATRIX, _WHOLE_FLOAT, _OTHER_FLOAT = 0.004, 0.008, 0.03, 0.03, 0.15
_LARGEST_COUNT = 64
_SEEN_TO_FAIL = 6
"""How many times more likely it is for a word that hardly ever held."""


def doubt_about(words: Iterable[Location], memory: KnownMemory) -> dict[Location, float]:
    """For each word, the chance that it will not hold."""
    return {
        word: _doubt(word, memory.bits(word) or 0) * (1 + _SEEN_TO_FAIL * (1 - memory.held(word))) for word in words
    }


def _doubt(word: Location, bits: int) -> float:
    if not word.type.is_float:
        return _INTEGER
    number, is_in_matrix = bits_to_float(bits, word.type.width), word.placed.matrix_stride
    if number in (0, 1, -1):
        return _IN_MATRIX if is_in_matrix else _ZERO_OR_ONE
    return _WHOLE_FLOAT if number.is_integer() and 0 < number <= _LARGEST_COUNT and not is_in_matrix else _OTHER_FLOAT
