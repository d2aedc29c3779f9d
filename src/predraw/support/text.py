"""Wording that the messages of all commands share."""

import re

_LONGEST_IDENTIFIER = 48


def printable(text: str) -> str:
    """`text` with line breaks, terminal controls and undecodable bytes written as escapes, such as `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def identifier(text: str) -> str:
    """The letters and digits of `text`, with single underscores between the runs. It may start with a digit."""
    return "_".join(re.findall("[A-Za-z0-9]+", text))[:_LONGEST_IDENTIFIER].rstrip("_")


def counted(amount: int, noun: str) -> str:
    """Such as `1 shader` or `2 shaders`."""
    return f"{amount} {noun}{'' if amount == 1 else 's'}"
