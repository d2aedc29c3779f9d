"""Numbers and names as every format writes them."""

import math


def number(value: float) -> str:
    return str(int(value)) if value == int(value) else f"{value:.2f}"


def relative_change(before: float, after: float) -> float:
    """The change as a share of `before`. Any change from 0 is infinite."""
    if before == after:
        return 0.0
    return (after - before) / abs(before) if before else math.copysign(math.inf, after)


def signed_percent(share: float) -> str:
    return f"{share:+.2%}" if share else "0.00%"


def transition(before: float, after: float) -> str:
    """Such as `100 -> 90 (-10.00%)`."""
    return f"{number(before)} -> {number(after)} ({signed_percent(relative_change(before, after))})"


def count(amount: int, noun: str) -> str:
    return f"{amount} {noun}{'' if amount == 1 else 's'}"


def printable(text: str) -> str:
    """Spell out line breaks, terminal escapes and the bytes of a file name that are not UTF-8."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
