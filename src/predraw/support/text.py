"""Wording that the messages of all commands share."""


def printable(text: str) -> str:
    """`text` with line breaks, terminal controls and undecodable bytes written as escapes, such as `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def counted(amount: int, noun: str) -> str:
    """Such as `1 shader` or `2 shaders`."""
    return f"{amount} {noun}{'' if amount == 1 else 's'}"
