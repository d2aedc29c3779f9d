"""Makes users' text safe to show."""


def printable(text: str) -> str:
    """`text` with line breaks, terminal controls and undecodable bytes written as escapes, such as `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
