"""Why the preamble may not read something, and the flag that would let it."""

from typing import NamedTuple

from predraw.analysis.memory import is_address, is_constant_buffer, path_of, root_of
from predraw.passes.forms import FORMS
from predraw.passes.preamble.analysis import Analysis
from predraw.passes.preamble.inputs import is_input, may_be_written, may_change
from predraw.passes.preamble.mobility import is_unbounded
from predraw.passes.preamble.rates import ROW_INDICES, VIEW
from predraw.passes.settings import ALL_INPUTS, Settings
from predraw.spirv import Decoration, Instruction, Op, StorageClass
from predraw.spirv.interface import decoration_value, place_of


class Blocker(NamedTuple):
    reason: str
    cure: str = ""
    """The flags that lift it, if any do."""

    def __str__(self) -> str:
        return f"{self.reason}; {self.cure} would allow it" if self.cure else self.reason


def blocker_of(analysis: Analysis, load: Instruction) -> Blocker | None:
    """What keeps a load in the shader. None if it can move, or if it stays because its indices or its source vary."""
    states, settings = analysis.uniformity.states, analysis.stage.settings
    if load.op != Op.Load or load in states:
        return None
    root, path = root_of(load.args[0]), path_of(load.args[0])
    if root.type.storage_class == StorageClass.Input:
        return _missing_rate(root, settings)
    if not all(index in states for index in path):
        return None
    listed = settings.preamble_inputs
    if is_address(root.type):
        source = root.args[0] if root.op == Op.Load else root
        if source not in states or (listed and listed.addresses):
            return None
        return Blocker("it reads through a buffer address", "--preamble-inputs all")
    if root.op != Op.Variable:
        return None
    if root not in states:
        return _unlisted(root, settings)
    if listed is None and is_unbounded(load.args[0]):
        return Blocker("its index picks a descriptor, or an element of an array of no length", "--preamble-inputs all")
    return None


def _missing_rate(variable: Instruction, settings: Settings) -> Blocker | None:
    built_in = decoration_value(variable, Decoration.BuiltIn)
    index = next((index for index in (VIEW, *ROW_INDICES) if index.built_in == built_in), None)
    if index is None or (settings.rates.views if index is VIEW else index.rate in settings.rates.rows):
        return None
    return Blocker(f"it differs by {index.rate}", f"--per {index.rate}{':N' * (index is VIEW)}")


def _unlisted(variable: Instruction, settings: Settings) -> Blocker | None:
    place = place_of(variable)
    if place is None and not is_constant_buffer(variable):
        return None
    if may_change(variable):
        return Blocker("the memory is volatile or coherent")
    if may_be_written(variable):
        return Blocker("the shader writes the same resource")
    listing = settings._replace(preamble_inputs=ALL_INPUTS)
    if is_input(variable, settings) or not is_input(variable, listing._replace(preamble=FORMS["spirv"])):
        return None
    listed = settings.preamble_inputs
    if is_input(variable, listing):
        return Blocker("it is not among the preamble's inputs", "--preamble-inputs all")
    is_listed = listed and place and listed.covers(*place)
    return Blocker("only the GPU can read an image", "--preamble spirv" + " --preamble-inputs all" * (not is_listed))
