"""Reads the numbers that a user gives for a scalar type, and writes them the same way."""

import re

from predraw.passes.known import parse_number
from predraw.spirv import Type, bits_to_float, float_to_bits
from predraw.spirv.specialization import bits_for, number_of


def split_numbers(text: str) -> list[str]:
    """The numbers of `1,0,0`, which may also be spelled `vec3(1, 0, 0)`, `[1 0 0]` or `{1, 0, 0}`."""
    return re.split(r"\s*,\s*|\s+", re.sub(r"\b[A-Za-z]\w*\(|[][(){}]", " ", text).strip())


def parse_bits(text: str, type: Type) -> int:
    """Raises `ValueError` with the end of a sentence. A block holds a boolean as an integer, so that takes `true`."""
    number = parse_number(text)
    if number is None:
        raise ValueError(f"is a number, not {text!r:.40}")
    bits = bits_for(number, type)
    if type.is_float:
        # Whoever writes a float in hexadecimal means its bits.
        is_lost = number != 0 and bits_to_float(bits, type.width) == 0
        if is_lost or isinstance(number, bool) or "x" in text.lower():
            raise ValueError(f"is a {type.width}-bit float, not {text!r:.40}")
    return bits


def number_text(bits: int, scalar: str) -> str:
    """The shortest text that `parse_bits` reads as these bits."""
    number = number_of(bits, scalar)
    if not isinstance(number, float):
        return str(int(number))
    texts = [f"{number:.{digits}g}" for digits in range(1, 18)]
    return min((text for text in texts if float_to_bits(float(text), int(scalar[1:])) == bits), key=len, default="nan")
