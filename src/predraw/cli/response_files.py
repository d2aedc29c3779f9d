"""Replaces each `@FILE` among the arguments with the words in that file, as compilers do."""

import os
from collections.abc import Iterable
from pathlib import Path

from predraw.build.paths import Input
from predraw.support.errors import PredrawError

_MAX_BYTES = 64 << 20
_MAX_FILES = 2000
_MAX_DEPTH = 32


def expand_response_files(arguments: Iterable[str]) -> list[str]:
    """Files may name others. After `--`, an argument that starts with `@` stands for itself."""
    expanded: list[str] = []
    pending = [(argument, 0) for argument in arguments][::-1]
    files = size = 0
    while pending:
        argument, depth = pending.pop()
        if argument == "--":
            return [*expanded, argument, *(word for word, _ in reversed(pending))]
        if not argument.startswith("@") or argument == "@":
            expanded.append(argument)
            continue
        source = Input(argument, Path(argument[1:]))
        data = source.read(_MAX_BYTES)
        files, size = files + 1, size + len(data)
        if depth >= _MAX_DEPTH:
            raise PredrawError(f"{source.label}: response files name one another in a loop, or over {_MAX_DEPTH} deep")
        if files > _MAX_FILES or size > _MAX_BYTES:
            raise PredrawError(
                f"{source.label}: past the limit of {_MAX_FILES} response files or {_MAX_BYTES >> 20} MiB"
            )
        pending += ((word, depth + 1) for word in reversed(_words(source.label, data)))
    return expanded


def _words(label: str, data: bytes) -> list[str]:
    import shlex

    if b"\0" in data:
        raise PredrawError(f"{label}: a response file must be UTF-8 text")
    words: list[str] = []
    for number, line in enumerate(data.splitlines(), 1):
        try:
            text = line.decode("utf-8-sig")
            lexer = shlex.shlex(text, posix=True)
            # On Windows a backslash is part of a path.
            lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "" if os.name == "nt" else "\\"
            words += () if text.lstrip().startswith("#") else lexer
        except ValueError as error:
            raise PredrawError(f"{label}: line {number}: {error}") from None
    return words
