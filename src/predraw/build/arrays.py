"""Writes bytes as 32-bit words for a C initializer, in the layout of `glslc -mfmt`, and reads modules back."""

import re
import struct

from predraw.support.errors import PredrawError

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


def parse_array(text: bytes) -> bytes | None:
    """The module whose words C text lists in hexadecimal, as glslang, glslc and predraw do. None if there is none."""
    if b"\0" in text[:20]:
        return None
    code = re.sub(rb"(?s)/\*.*?(?:\*/|\Z)|//[^\n]*", b" ", text)
    word = rb"0[xX]([0-9a-fA-F]{1,8})[uU]?[lL]?\b"
    lists = list(re.finditer(rb"\b0[xX]0?7230203[uU]?[lL]?(?:\s*,\s*%b)++\s*,?\s*(?P<next>\S?)" % word, code))
    if not lists:
        return None
    if len(lists) > 1:
        raise PredrawError(f"it holds {len(lists)} modules as C arrays, and predraw reads one from a file")
    if lists[0]["next"] not in (b"", b"}"):
        raise PredrawError("its C array holds something other than 32-bit hexadecimal words")
    words = [int(digits, 16) for digits in re.findall(word, lists[0][0])]
    return struct.pack(f"<{len(words)}I", *words)
