"""Reads and writes the defaults of specialization constants, in the words of a module that need not decode."""

import struct
from collections.abc import Iterator, Mapping, Sequence

from predraw.spirv.enums import Decoration, Op
from predraw.spirv.framing import HEADER_WORDS, check_framing, read_words

_BOOLEANS = (Op.SpecConstantFalse, Op.SpecConstantTrue)


def with_defaults(spirv: bytes, values: Mapping[int, bytes]) -> bytes:
    """`values` has the bytes of a `VkSpecializationInfo`, by id. All else in the module stays as it is."""
    if not values:
        return spirv
    original, byte_order = read_words(spirv)
    words = list(original)
    for number, position, is_signed in _constants(original):
        if (data := values.get(number)) is None:
            continue
        length = words[position] >> 16
        if words[position] & 0xFFFF in _BOOLEANS:
            words[position] = length << 16 | _BOOLEANS[any(data)]
        else:
            # A signed integer that is narrower than a word fills the word with its sign.
            bits = int.from_bytes(data, "little", signed=is_signed)
            words[position + 3 : position + length] = (bits >> 32 * index & 0xFFFFFFFF for index in range(length - 3))
    return struct.pack(f"{'<' if byte_order == 'little' else '>'}{len(words)}I", *words)


def read_defaults(spirv: bytes) -> tuple[tuple[int, int], ...]:
    """The id and the bits of each specialization constant."""
    words = read_words(spirv)[0]
    defaults = {}
    for number, position, _ in _constants(words):
        literals = words[position + 3 : position + (words[position] >> 16)]
        is_true = words[position] & 0xFFFF == Op.SpecConstantTrue
        defaults[number] = sum(word << 32 * index for index, word in enumerate(literals)) + is_true
    return tuple(sorted(defaults.items()))


def _constants(words: Sequence[int]) -> Iterator[tuple[int, int, bool]]:
    """Each constant's specialization id, its position, and whether it is a signed integer."""
    check_framing(tuple(words))
    numbers: dict[int, int] = {}
    signed_types = set()
    position = HEADER_WORDS
    while position < len(words) and (op := words[position] & 0xFFFF) != Op.Function:
        operands = words[position + 1 : position + (words[position] >> 16)]
        if op == Op.Decorate and len(operands) == 3 and operands[1] == Decoration.SpecId:
            numbers[operands[0]] = operands[2]
        elif op == Op.TypeInt and len(operands) == 3 and operands[2]:
            signed_types.add(operands[0])
        elif op in (Op.SpecConstant, *_BOOLEANS) and len(operands) > 1 and operands[1] in numbers:
            yield numbers[operands[1]], position, operands[0] in signed_types
        position += 1 + len(operands)
