"""What the code at one place in a generated shader may name and do."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple


class Variable(NamedTuple):
    name: str
    """Any text that can be assigned to, such as `s.count`."""
    type: str
    uniform: bool = False
    """A hint, which some statements break on purpose. Nothing's safety rests on it."""
    writable: bool = True


class Signature(NamedTuple):
    name: str
    result: str
    parameters: tuple[tuple[str, str], ...]
    """Each one's qualifier and type."""
    trips: int
    """A bound on the loop iterations of one call."""


TableRead = Callable[[str], str]
"""From any `uint` expression to a `uint` expression that reads the table there."""


@dataclass
class Shader:
    """What all scopes share."""

    random: Random
    stage: str
    has_push: bool
    has_specialization: bool
    has_fetches: bool
    has_buffers: bool
    is_fragile: bool
    """Whether some results are only right if sums keep their order and quotients stay divisions."""
    functions: list[Signature] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    trips: int = 0
    """A bound on the loop iterations of the function being written."""
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def new_name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability


@dataclass
class Scope:
    shader: Shader
    variables: list[Variable] = field(default_factory=list)
    tables: list[TableRead] = field(default_factory=list)
    result: str = "void"
    depth: int = 0
    repeats: int = 1
    """A bound on how often this place runs in one call."""
    can_break: bool = False
    can_continue: bool = False
    uniform: bool = False
    """Whether to write only what is the same in every invocation, as a preamble could run it."""

    def inner(self, *, trips: int = 0, is_switch: bool = False) -> "Scope":
        """The scope of a branch, of a switch's case, or of a loop with this many trips."""
        return replace(
            self,
            variables=self.variables.copy(),
            tables=self.tables.copy(),
            depth=self.depth + 1,
            repeats=self.repeats * (trips or 1),
            can_break=self.can_break or is_switch or trips > 0,
            can_continue=self.can_continue or trips > 0,
        )

    def pick(self, type: str, *, uniform: bool = False, writable: bool = False) -> Variable | None:
        """A variable that is at least as uniform and as writable as asked. Recent ones are likelier."""
        fitting = [
            each
            for each in self.variables
            if each.type == type and each.uniform >= uniform and each.writable >= writable
        ]
        return self.shader.random.choices(fitting, range(1, len(fitting) + 1))[0] if fitting else None
