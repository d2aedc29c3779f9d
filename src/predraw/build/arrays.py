"""Writes bytes as 32-bit words for a C initializer, in the layout of `glslc -mfmt`."""

import struct

FORMATS = ("spirv", "c", "num")
ARRAY_SUFFIX = ".inc"
_WORDS_PER_LINE = 4
_BIG_ENDIAN_MAGIC = bytes.fromhex("07230203")


def formatted(data: bytes, format: str, *, is_module: bool = True) -> bytes:
    """`c` is a list in braces, `num` the list alone, and `spirv` the bytes as they are."""
    if format == "spirv" or not data:
        return data
    order = ">" if is_module and data.startswith(_BIG_ENDIAN_MAGIC) else "<"
    words = [f"{word:#010x}" for word in struct.unpack(f"{order}{len(data) // 4}I", data)]
    text = ",\n".join(",".join(words[at : at + _WORDS_PER_LINE]) for at in range(0, len(words), _WORDS_PER_LINE))
    return (f"{{{text}}}\n" if format == "c" else f"{text}\n").encode()
