"""Waste as the analyses find it, before it has a place in the source."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from predraw.analysis.uniformity import Uniformity
from predraw.passes.preamble.blockers import Blocker
from predraw.passes.preamble.prices import Prices
from predraw.passes.settings import Grants, Settings
from predraw.spirv import Function, Instruction, Module


class Scope(NamedTuple):
    """One function, with all that could be granted."""

    module: Module
    function: Function
    settings: Settings
    """The user's own."""
    uniformity: Uniformity
    prices: Prices
    varying: Collection[Instruction]
    """The live instructions that are not uniform work, in order, with those that a regrouping has replaced."""
    command: str
    """`draw` or `dispatch`."""


class Waste(NamedTuple):
    kind: str
    origin: int
    """The id of the input's instruction that is to be marked."""
    saving: float
    parts: Mapping[int, float]
    """The input's instructions that have a part in it, each with the work that would go."""
    message: str
    by_hand: str
    step: str = "preamble"
    """The pass that would do the same. None does if this is empty."""
    needs_storage: bool = True
    needs: tuple[Blocker, ...] = ()
    """What is known to block that pass, without running it."""
    is_one_rewrite: bool = False
    """The pass takes each part whole or not at all."""
    regroups_floats: bool = False
    note: str = ""
    reach: float = 0.0
    """The cost of the code that it makes harder to compile, which can make it worth listing though it saves little."""

    def lacks_storage(self, grants: Grants) -> bool:
        return self.needs_storage and not (grants.tables if self.step == "tables" else grants.uniforms or grants.push)
