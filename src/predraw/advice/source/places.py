"""The place in the source of each instruction of an input module."""

import bisect
import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from predraw.advice.findings import shortened
from predraw.advice.source.marking import find_expression
from predraw.advice.source.spelling import TEMPORARIES, spell, spell_briefly
from predraw.passes.cleanup.debug_info import detach_debug_info
from predraw.spirv import Instruction, Module, Op, decode, unpack_string

_MAX_REBUILT = 100
_MAX_EXPRESSION = 240
_MAX_STATEMENT = 4000
_OUTLINE_DEPTH = 4
_NOT_CODE = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)|^[ \t]*#[^\n]*", re.DOTALL | re.MULTILINE)
_LINE_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*line[ \t]+([0-9]{1,9})")

SourceReader = Callable[[str], str | None]
"""Gives the text of a file that a module names, if it is at hand."""


class Place(NamedTuple):
    expression: str
    file: str = ""
    """Empty if the module names none. It may still have lines, of a text that it holds."""
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    """All four count from 1, and the end is just past the expression."""
    excerpt: tuple[str, ...] = ()
    """The lines from `line` to `end_line`."""
    function: str = ""
    variable: str = ""
    """What the value is assigned to."""


class Places:
    def __init__(self, spirv: bytes, read: SourceReader) -> None:
        self._spirv = spirv
        self._read = read
        self._texts: dict[str, _Text | None] = {}

    def of(self, origin: int) -> Place:
        """`origin` is an instruction's id."""
        value = self._values[origin]
        file, line = self.position(origin) or ("", None)
        names = [value.name, *(user.args[0].name for user in value.users if user.op == Op.Store)]
        place = Place(
            shortened(spell_briefly(value, _MAX_REBUILT), _MAX_EXPRESSION),
            file,
            line,
            function=value.block.function.name.partition("(")[0],
            variable=next((name for name in names if name not in TEMPORARIES), ""),
        )
        text = self._text(place.file) if place.line else None
        return text.marked(value, place) if text else place

    def position(self, origin: int) -> tuple[str, int] | None:
        position = self._values[origin].position
        return position if position and position[1] else None

    def outline(self, origin: int) -> str:
        """An expression without its numbers and components, which is the same in each trip of a loop written out."""
        return re.sub(r"[0-9]+(\.[0-9]+)?|\.[xyzw]\b", "0", spell(self._values[origin], depth=_OUTLINE_DEPTH))

    @cached_property
    def _module(self) -> Module:
        # The passes' module no longer has the variables, which are what has the names.
        detach_debug_info(module := decode(self._spirv))
        return module

    @cached_property
    def _values(self) -> dict[int, Instruction]:
        return {value.id: value for function in self._module.functions for value in function.instructions()}

    def _text(self, file: str) -> "_Text | None":
        if file not in self._texts:
            text = _held_text(self._module, file) or (self._read(file) if file else None)
            self._texts[file] = _Text(text) if text else None
        return self._texts[file]


def _held_text(module: Module, file: str) -> str:
    """The source that the module holds for a file, in either kind of debug information."""
    pieces: list[str] = []
    is_wanted = False
    for value in (*module.sources, *module.globals):
        if value.op in (Op.Source, Op.DebugSource):
            is_wanted = not pieces and bool(value.args) and unpack_string(value.args[0].literals) == file
        if is_wanted and value.op in (Op.Source, Op.SourceContinued):
            pieces.append(unpack_string(value.literals[2 * (value.op == Op.Source) :]))
        elif is_wanted and value.op in (Op.DebugSource, Op.DebugSourceContinued):
            pieces += (unpack_string(arg.literals) for arg in value.args[value.op == Op.DebugSource :])
        pieces = list(filter(None, pieces))
    return "".join(pieces)


class _Text:
    def __init__(self, text: str) -> None:
        self._lines = re.split("\r\n|\r|\n", text.removeprefix("\ufeff"))
        self._code = _NOT_CODE.sub(lambda found: re.sub("[^\n]", " ", found[0]), "\n".join(self._lines))
        self._starts = [0]
        self._rows: dict[int, int] = {}
        """Where each line is, by the number that a compiler gives it."""
        number = 1
        for row, line in enumerate(self._lines):
            self._starts.append(self._starts[-1] + len(line) + 1)
            self._rows[number] = row
            number = int(found[1]) if "#" in line and (found := _LINE_DIRECTIVE.match(line)) else number + 1

    def marked(self, value: Instruction, place: Place) -> Place:
        """The place as it is, unless the expression is found. The file may have changed since it was compiled."""
        if place.line is None or (row := self._rows.get(place.line)) is None:
            return place
        start, end = self._statements(row)
        first_line = place.line - (row - self._row_at(start))

        def is_elsewhere(part: Instruction) -> bool:
            position = part.position
            return position is not None and (position[0] != place.file or position[1] < first_line)

        line = range(self._starts[row] - start, self._starts[row + 1] - start)
        if (found := find_expression(self._code[start:end], spell(value, is_elsewhere), line)) is None:
            return place
        start, end = start + found[0], start + found[1]
        first, last = self._row_at(start), self._row_at(end - 1)
        return place._replace(
            expression=shortened(" ".join(self._code[start:end].split()), _MAX_EXPRESSION),
            line=place.line + first - row,
            column=start - self._starts[first] + 1,
            end_line=place.line + last - row,
            end_column=end - self._starts[last] + 1,
            excerpt=tuple(self._lines[first : last + 1]),
        )

    def _statements(self, row: int) -> tuple[int, int]:
        """The offsets around all statements that have a part in a line."""
        code, start = self._code, self._starts[row]
        end = start + len(code[start : self._starts[row + 1]].rstrip())
        floor = max(start - _MAX_STATEMENT, 0)
        start = max(floor, *(code.rfind(mark, floor, start) + 1 for mark in ";{}"))
        close = re.compile("[;{}]").search(code, max(end - 1, start), end + _MAX_STATEMENT)
        end = close.start() if close else end
        return end - len(code[start:end].lstrip()), end

    def _row_at(self, offset: int) -> int:
        return bisect.bisect_right(self._starts, offset) - 1
