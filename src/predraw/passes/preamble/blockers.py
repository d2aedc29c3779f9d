"""Why the preamble may not read something, and the flag that would let it."""

from collections.abc import Iterator
from typing import NamedTuple

from predraw.analysis.memory import is_address, root_of
from predraw.analysis.uniformity import Uniformity
from predraw.passes.preamble.inputs import is_input
from predraw.passes.preamble.mobility import is_unbounded
from predraw.passes.preamble.rates import ROW_INDICES, VIEW
from predraw.passes.settings import ALL_INPUTS, Settings
from predraw.spirv import Instruction, Op
from predraw.spirv.interface import place_of

_EVERY_INPUT = "--preamble-inputs all"


class Blocker(NamedTuple):
    reason: str
    cure: str = ""
    """The flag that lifts it, if one does."""


def grants_needed(value: Instruction, uniformity: Uniformity, settings: Settings) -> Iterator[Blocker]:
    """What these settings lack for one instruction, which is uniform in an analysis that had every grant."""
    if value in uniformity.given:
        index = next(index for index in (VIEW, *ROW_INDICES) if index.bit == uniformity.rate(value))
        if not (settings.rates.views if index is VIEW else index.rate in settings.rates.rows):
            yield Blocker(f"it depends on the {index.rate}'s index", f"--per {index.rate}{':N' * (index is VIEW)}")
    elif value.op in (Op.Load, Op.ArrayLength):
        yield from _inputs_needed(value.args[0], settings)


def _inputs_needed(pointer: Instruction, settings: Settings) -> Iterator[Blocker]:
    root, listed = root_of(pointer), settings.preamble_inputs
    if is_address(root.type):
        if not (listed and listed.addresses):
            yield Blocker("it reads through a buffer address", _EVERY_INPUT)
    elif not is_input(root, settings):
        if not (listed and (place := place_of(root)) and listed.covers(*place)):
            yield Blocker("it reads a resource that may change before the shader runs", _EVERY_INPUT)
        if not is_input(root, settings._replace(preamble_inputs=ALL_INPUTS)):
            yield Blocker("only the GPU can read an image", "--preamble spirv")
    elif listed is None and is_unbounded(pointer):
        yield Blocker("its index picks a descriptor, or an element of an array of no length", _EVERY_INPUT)
