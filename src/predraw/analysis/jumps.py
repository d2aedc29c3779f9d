"""Which values can turn a change in their last bit into a large one, by reaching `floor`, a comparison or the like.

The walk goes back from each such instruction through every operand, exact or not, and through memory. Whatever leaves
the function in a way that it cannot follow is taken to jump.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from predraw.analysis.memory import accesses_of, is_storage_buffer, root_of
from predraw.analysis.structure import Structure
from predraw.semantics import IMAGE_READS, MOVES, PRODUCTS, REMOVABLE, SUMS, can_jump
from predraw.semantics.table import UNDEFINED_PAST_ONE, UNDEFINED_PAST_ZERO
from predraw.spirv import DEBUG_BASE, Decoration, ExecutionModel, Instruction, Module, Op, StorageClass
from predraw.spirv.ir import CONSTANTS
from predraw.support.graphs import reachable

_CARRIERS = MOVES | {Op.Phi, Op.Load, Op.Select}
_WRITES = {Op.Store: 1, Op.ImageWrite: 2}
"""Which operand is the data."""
_OWN = (StorageClass.Function, StorageClass.Private)
_ANY_BUFFER, _ANY_IMAGE = "buffer", "image"


class Jumps(NamedTuple):
    certain: Collection[Instruction]
    """These reach a jump in the shader itself."""
    possible: Collection[Instruction]
    """Those, and what may reach one that is out of sight: in a later stage, in a sampler that picks the nearest texel,
    or at the edge of a function's domain, as in `sqrt(x / u - 1)`."""


def find_jumps(module: Module, structure: Structure, within: Collection[Instruction] | None = None) -> Jumps:
    """For one function, or for the part of it that is `within`."""
    function = structure.order[0].function
    values = [
        value
        for block in structure.order
        for value in block
        if value.op < DEBUG_BASE and (within is None or value in within)
    ]
    memory = _Memory(structure, values)
    shares_memory = bool(function.users) or any(value.op == Op.FunctionCall for value in values)
    is_last_stage = all(
        entry.model == ExecutionModel.Fragment for entry in module.entry_points if entry.function is function
    )
    certain: list[Instruction] = []
    possible: list[Instruction] = []
    with_edges: list[Instruction] = []
    coordinates: list[Instruction] = []
    for value in values:
        if value.op in _WRITES:
            data, root = value.args[_WRITES[value.op]], root_of(value.args[0])
            storage = root.type.storage_class
            if shares_memory and (storage != StorageClass.Function or root.op != Op.Variable):
                certain.append(data)
            elif value.op == Op.Store and _is_passed_on(root, is_last_stage):
                possible.append(data)
        elif value.op not in REMOVABLE:
            certain += value.args
            certain += (data for arg in value.args if arg.type.op == Op.TypePointer for data in memory.stored(arg))
        elif value.op in IMAGE_READS:
            coordinates += value.args
        elif value.op not in _CARRIERS and can_jump(value):
            certain += value.args
        elif value.op in UNDEFINED_PAST_ZERO:
            with_edges.append(value.args[0])
        elif value.op in UNDEFINED_PAST_ONE:
            possible.append(value.args[0])
    found = reachable(certain, memory.sources)
    # Only a sum can carry a rounding error across zero.
    possible += (value for value in reachable(with_edges, _before_sums) if value.op in SUMS)
    doubtful = {*found, *_beyond(found, possible, memory)}
    sampled = _beyond(doubtful, coordinates, memory)
    if sampled and is_last_stage and not function.users:
        # No program can count on an interpolated coordinate to land exactly on the edge of a texel.
        sampled -= _interpolated(values)
    return Jumps(found, doubtful | sampled)


def _beyond(walked: Collection[Instruction], roots: list[Instruction], memory: "_Memory") -> set[Instruction]:
    """What feeds `roots`. The walk stops at what is `walked`, since all that feeds those is among them."""
    return set(reachable(roots, lambda value: () if value in walked else memory.sources(value)))


def _interpolated(values: list[Instruction]) -> set[Instruction]:
    """The values of a fragment shader that carry the rounding of an interpolated input in every component."""
    found: set[Instruction] = set()
    for value in values:
        if value.op == Op.Load:
            root = root_of(value.args[0])
            is_varying = root.type.storage_class == StorageClass.Input and root.has(Decoration.Location)
            is_found = is_varying and bool(root.type.element.width) and not root.has(Decoration.Flat)
        elif value.op in SUMS or value.op in PRODUCTS or value.op == Op.FDiv:
            is_found = not found.isdisjoint(value.args)
        else:
            is_found = value.op in MOVES and all(arg in found or arg.op in CONSTANTS for arg in value.args)
        if is_found:
            found.add(value)
    return found


def _before_sums(value: Instruction) -> list[Instruction]:
    return value.args if value.op in REMOVABLE and value.op not in SUMS and value.op not in IMAGE_READS else []


def _is_passed_on(root: Instruction, is_last_stage: bool) -> bool:
    """Whether a write goes to other code of the same draw. A fragment's colours are only blended, but not its depth."""
    storage = root.type.storage_class
    if storage == StorageClass.Output:
        return not is_last_stage or root.has(Decoration.BuiltIn)
    return storage not in (*_OWN, StorageClass.Workgroup) and _region(root) != _ANY_BUFFER


def _region(pointer: Instruction) -> object:
    """Equal for any two pointers that may reach the same memory."""
    root = root_of(pointer)
    storage = root.type.storage_class
    if storage == StorageClass.PhysicalStorageBuffer or is_storage_buffer(root):
        return _ANY_BUFFER
    return root if root.op == Op.Variable and storage in _OWN and accesses_of(root) is not None else storage


class _Memory:
    """Gives each write's data once, to the first read that asks and that the write can come before."""

    def __init__(self, structure: Structure, values: list[Instruction]) -> None:
        self._times = {value: time for time, value in enumerate(values)}
        self._regions: dict[Instruction, object] = {}
        self._writes: dict[object, list[tuple[int, Instruction]]] = {}
        starts: dict[object, int] = {}
        block = outermost = None
        for time, value in enumerate(values):
            if value.block is not block:
                block = value.block
                *_, outermost = None, *structure.loops_around(block)
                starts.setdefault(outermost, time)
            if value.op in _WRITES:
                # Inside a loop, a write can come before any read of that loop.
                start = starts[outermost] if outermost else time
                region = self._region_of(value.args[0]) if value.op == Op.Store else _ANY_IMAGE
                self._writes.setdefault(region, []).append((start, value.args[_WRITES[value.op]]))
        for writes in self._writes.values():
            writes.reverse()

    def stored(self, pointer: Instruction) -> list[Instruction]:
        return [data for _, data in self._writes.pop(self._region_of(pointer), ())]

    def sources(self, value: Instruction) -> Iterator[Instruction]:
        if value not in self._times:
            return
        yield from value.args
        if value.op in (Op.Load, Op.ImageRead):
            writes = self._writes.get(self._region_of(value.args[0]) if value.op == Op.Load else _ANY_IMAGE, [])
            while writes and writes[-1][0] <= self._times[value]:
                yield writes.pop()[1]

    def _region_of(self, pointer: Instruction) -> object:
        root = root_of(pointer)
        if root not in self._regions:
            self._regions[root] = _region(root)
        return self._regions[root]
