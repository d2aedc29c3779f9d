"""Cuts assembly into labels, directives and instructions that remember their place in the text."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

# Strings come first so that what looks like a comment inside one survives. Metadata is YAML, with rules of its own.
_NOT_CODE = re.compile(
    r'(?P<string>"(?:\\.|[^"\\\r\n])*+"?)'
    r"|(?P<metadata>\.amdgpu_(?:pal_)?metadata\b(?s:.*?)(?:\.end_amdgpu_(?:pal_)?metadata|\Z))"
    r"|(?:;|//|#)[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|\ufeff"
)
_LINE = re.compile(r"\S[^\r\n]*")
_LABEL = re.compile(r'([\w.$]++|"[^"]*+")\s*+:(?!:)\s*')
_ASSIGNMENT = re.compile(r"[\w.$]++\s*+=")
_OPENS_BLOCK = re.compile(r"\.(if\w*|macro|rept?|irpc?)")
_CLOSES_BLOCK = (".endif", ".endm", ".endmacro", ".endr")
SYMBOL = re.compile(r'[A-Za-z_.$][\w.$]*|"[^"]*"')


class StatementKind(Enum):
    LABEL = auto()
    DIRECTIVE = auto()
    INSTRUCTION = auto()
    # A whole `.macro`, `.if` or `.rept` block, which is never changed.
    BLOCK = auto()


class Statement(NamedTuple):
    """`code` is the text from `start` on, with spaces in place of comments. `name` is its first word."""

    kind: StatementKind
    name: str
    code: str
    start: int

    @property
    def arguments(self) -> str:
        return self.code[len(self.name) :].strip()


class Source(NamedTuple):
    statements: list[Statement]
    metadata: list[tuple[int, int]]


def read_statements(text: str) -> Source:
    metadata = []

    def blank(match: re.Match[str]) -> str:
        if match.lastgroup == "metadata":
            metadata.append(match.span())
        return match[0] if match.lastgroup == "string" else " " * len(match[0])

    code = _NOT_CODE.sub(blank, text)
    return Source(list(_gather_blocks(_split(code), code)), metadata)


def _split(code: str) -> Iterator[Statement]:
    for line in _LINE.finditer(code):
        start, rest = line.start(), line[0].rstrip()
        used = 0
        while label := _LABEL.match(rest, used):
            yield Statement(StatementKind.LABEL, label[1].strip('"'), label[0].rstrip(), start + used)
            used = label.end()
        if rest := rest[used:]:
            if "=" in rest and _ASSIGNMENT.match(rest):
                yield Statement(StatementKind.DIRECTIVE, "", rest, start + used)
            elif rest[0] == "." and (word := SYMBOL.match(rest)):
                yield Statement(StatementKind.DIRECTIVE, word[0].lower(), rest, start + used)
            else:
                yield Statement(StatementKind.INSTRUCTION, rest.split(None, 1)[0], rest, start + used)


def _gather_blocks(statements: Iterator[Statement], code: str) -> Iterator[Statement]:
    for first in statements:
        if first.kind is not StatementKind.DIRECTIVE or not _OPENS_BLOCK.fullmatch(first.name):
            yield first
            continue
        depth, last = 1, first
        for last in statements:
            if last.kind is StatementKind.DIRECTIVE:
                depth += bool(_OPENS_BLOCK.fullmatch(last.name)) - (last.name in _CLOSES_BLOCK)
            if depth == 0:
                break
        yield Statement(StatementKind.BLOCK, first.name, code[first.start : last.start + len(last.code)], first.start)
