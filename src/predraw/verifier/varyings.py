"""Splits a stage's inputs and outputs into varyings: scalars and vectors that have a location or are a built-in."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from predraw.spirv import BuiltIn, Decoration, Instruction, Op, Type, enum_name
from predraw.spirv.constants import default_bits
from predraw.spirv.reflection import InterfaceVariable
from predraw.verifier.request import Inconclusive

_MAX_VARYINGS = 1024


class Varying(NamedTuple):
    name: str
    key: tuple[str, int, int]
    """What matches it between modules: `("location", 2, component)`, or `("ClipDistance", element, 0)`."""
    type: Type
    variable: Instruction
    path: tuple[int, ...]
    stands_for: str = ""
    """The built-in that it is, if it has been given a location so that it can be seen."""

    @property
    def is_builtin(self) -> bool:
        return not self.key[0].startswith("location")

    def has(self, decoration: int) -> bool:
        """Whether the variable has a decoration, or a member on the way to this part."""
        type, found = self.variable.type.element, self.variable.has(decoration)
        for index in self.path:
            type, found = type.child(index), found or type.has(decoration, index)
        return found

    @property
    def locations(self) -> int:
        """How many it takes. One holds 128 bits."""
        return 2 if self.type.width * self.type.components > 128 else 1

    @property
    def title(self) -> str:
        kind, number, component = self.key
        where = kind if self.is_builtin else f"{kind} {number}" + (f", component {component}" if component else "")
        where = self.stands_for or where
        return f"{self.name} ({where})" if self.name else where


def varyings_of(variables: Iterable[InterfaceVariable]) -> list[Varying]:
    varyings: list[Varying] = []
    for declared in variables:
        is_second_source = declared.variable.decoration(Decoration.Index) == (1,)
        kind = "location (second source)" if is_second_source else "location"
        if declared.builtin is not None:
            kind = enum_name(BuiltIn, declared.builtin)
        key = kind, declared.location or 0, declared.component
        for varying in _split(Varying(declared.variable.name, key, declared.type, declared.variable, ())):
            varyings.append(varying)
            if len(varyings) > _MAX_VARYINGS:
                raise Inconclusive("its inputs or outputs are larger than any GPU's")
    return varyings


def _split(whole: Varying) -> Iterator[Varying]:
    type = whole.type
    if type.op not in (Op.TypeStruct, Op.TypeArray, Op.TypeMatrix):
        yield whole
        return
    kind, number, component = whole.key
    length = (default_bits(type.args[1]) or 1) if type.op == Op.TypeArray else type.length or 0
    for index in range(length):
        name = f"{whole.name}[{index}]"
        if type.op == Op.TypeStruct:
            name = f"{whole.name}.{type.member_name(index) or index}".lstrip(".")
            if builtin := type.decoration(Decoration.BuiltIn, index):
                kind, number = enum_name(BuiltIn, builtin[0]), 0
            (number,) = type.decoration(Decoration.Location, index) or (number,)
            (component,) = type.decoration(Decoration.Component, index) or (0,)
        part = Varying(name, (kind, number, component), type.child(index), whole.variable, (*whole.path, index))
        for varying in _split(part):
            yield varying
            number = varying.key[1] + varying.locations
