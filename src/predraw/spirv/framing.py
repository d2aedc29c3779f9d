"""Checks a module's header and instruction lengths, which need no grammar."""

import struct

from predraw.spirv.operands import MAGIC, MAX_ID_BOUND, MalformedModule

HEADER_WORDS = 5


def read_words(data: bytes) -> tuple[tuple[int, ...], str]:
    """The module's words and their byte order."""
    if not data:
        raise MalformedModule("the file is empty")
    byte_order = {MAGIC.to_bytes(4, "little"): "little", MAGIC.to_bytes(4, "big"): "big"}.get(data[:4])
    if byte_order is None:
        raise MalformedModule("not SPIR-V: it does not start with the magic number")
    if len(data) % 4 or len(data) < 4 * HEADER_WORDS:
        raise MalformedModule(f"truncated: {len(data)} bytes are not a header and whole words")
    words = struct.unpack(f"{'<' if byte_order == 'little' else '>'}{len(data) // 4}I", data)
    if words[1] & 0xFFFF00FF != 0x00010000:
        raise MalformedModule(f"{words[1]:#010x} is not a SPIR-V version")
    if words[3] > MAX_ID_BOUND:
        raise MalformedModule(f"the id bound {words[3]:,} is past SPIR-V's limit of {MAX_ID_BOUND:,}")
    return words, byte_order


def check_framing(words: tuple[int, ...]) -> None:
    """Raise if an instruction has no length or runs past the end."""
    position = HEADER_WORDS
    while position < len(words):
        length = words[position] >> 16
        if length == 0:
            raise MalformedModule(f"zero-length instruction at word {position}")
        if position + length > len(words):
            raise MalformedModule(f"truncated: the instruction at word {position} runs past the end")
        position += length
