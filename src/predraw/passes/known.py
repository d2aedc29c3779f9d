"""What is known of a shader's inputs before it runs, and how the user says so."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from predraw.support.errors import PredrawError
from predraw.support.flags import Flag

SPEC_FLAG = Flag("Fix a specialization constant, by id or name. Repeatable.", "ID=VALUE")
Tester = Literal["nobody", "shader", "host"]
_BOOLEANS = {"true": True, "false": False}


class KnownValue(NamedTuple):
    """Bytes that a uniform buffer, or with no `place` the push constants, are known to hold."""

    place: tuple[int, int] | None
    offset: int
    data: bytes
    element: int = 0
    """Which buffer, where the binding is an array of them."""
    tested_by: Tester = "nobody"
    """A value that is only likely needs a test, and is used only if it pays for that."""
    held: float = 1.0
    """The share of the observed work in which it had these bytes."""
    stages: tuple[int, ...] | None = None
    """The positions of the stages in which it may be tested. None stands for all."""
    name: str = ""
    type: str = ""
    """As in `u32`. The pass gives this and the name to each scalar that it relies on."""
    saving: float = 0.0
    """For a tested value, the share of the stage's work that would come back without it."""


class Reliance(NamedTuple):
    """What an optimized stage takes for granted, or has a faster path for."""

    values: tuple[KnownValue, ...] = ()
    constants: tuple[tuple[int, str, int], ...] = ()
    """The id, the type and the bits of each specialization constant that was fixed."""
    saving: float = 0.0
    """The share of its work that the tested values save together."""


class Assignment(NamedTuple):
    """One `--spec` or `--assume`. Only a module can say what the name and the numbers mean."""

    flag: str
    name: str
    value: str

    def __str__(self) -> str:
        return f"{self.flag} {f'{self.name}={self.value}':.80}"


Unknown = tuple[tuple[Assignment, str], ...]
"""Those whose names a pipeline lacks, each with an error's text. In a batch, they may be meant for another shader."""


def parse_assignments(flag: str, given: str | Sequence[str] | None) -> tuple[Assignment, ...]:
    """A text may hold several. A comma starts the next only before a name, so `a=1,0,0,b=2` is two."""
    found = []
    for text in [given] if isinstance(given, str) else given or ():
        for item in filter(str.strip, re.split(r",(?=[^,=]*=)", text)):
            name, _, value = (part.strip() for part in item.partition("="))
            if not name or not value:
                raise PredrawError(f"{flag} {item!r:.80}: expected {'ID' if flag == '--spec' else 'NAME'}=VALUE")
            found.append(Assignment(flag, name, value))
    return tuple(dict.fromkeys(found))


def parse_number(text: str) -> bool | int | float | None:
    """As Python or GLSL would write it."""
    plain = re.sub(r"(?<=[0-9a-fA-F])[uU]$" if "x" in text.lower() else r"(?<=[0-9.])[uUfF]$", "", text)
    # The integer 0 has no sign.
    for parse in (float,) if plain == "-0" else (_BOOLEANS.__getitem__, int, lambda text: int(text, 0), float):
        try:
            number: bool | int | float = parse(plain)
        except (KeyError, ValueError):
            continue
        return number
    return None


def parse_constants(given: str | Sequence[str] | None) -> dict[int | str, bool | int | float]:
    """The values of `--spec`, by id or name."""
    return constants_of(parse_assignments("--spec", given))


def constants_of(assignments: Sequence[Assignment]) -> dict[int | str, bool | int | float]:
    constants: dict[int | str, bool | int | float] = {}
    for assignment in assignments:
        if (number := parse_number(assignment.value)) is None:
            raise PredrawError(f"{assignment}: expected an id or a name, then =, then a number, true or false")
        name = assignment.name
        constants[int(name) if name.isdecimal() and len(name) <= 10 else name] = number
    return constants
