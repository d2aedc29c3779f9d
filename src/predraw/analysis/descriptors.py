"""Which descriptors are sure to be valid.

With `PARTIALLY_BOUND`, an application may leave out a descriptor that no invocation reaches, and a module does not say
whether it does. So only a descriptor that every invocation reads may be read where the shader would not read it.
"""

from collections.abc import Collection

from predraw.analysis.loops import count_trips
from predraw.analysis.memory import path_of, root_of
from predraw.analysis.structure import Structure
from predraw.spirv import Block, Function, Instruction, Op
from predraw.spirv.interface import place_of

Descriptor = tuple[int, int, int]
"""A set, a binding, and an element of its array."""


def descriptor_at(pointer: Instruction) -> Descriptor | None:
    """The descriptor that a pointer leads into. None if there is none, or if its index is not a constant."""
    root = root_of(pointer)
    if (place := place_of(root)) is None:
        return None
    if root.data_type.op not in (Op.TypeArray, Op.TypeRuntimeArray):
        return *place, 0
    element = next((index.integer for index in path_of(pointer)), None)
    return None if element is None else (*place, element)


def surely_read(function: Function, position: Collection[Instruction] = ()) -> frozenset[Descriptor]:
    """The descriptors that are loaded from on every path through a function.

    For those that the `position` reads, only its own loads count, since another shader may have no others.
    """
    positional = {descriptor_at(value.args[0]) for value in position if value.op == Op.Load}
    reads: dict[Block, frozenset[Descriptor]] = {}
    for block in function.blocks:
        loads = [(value, descriptor_at(value.args[0])) for value in block if value.op == Op.Load]
        reads[block] = frozenset(read for load, read in loads if read and (load in position or read not in positional))
    at_entry = reads[function.blocks[0]]
    if all(read <= at_entry for read in reads.values()):
        return at_entry
    structure = Structure(function)
    counts = {loop: count_trips(structure, loop) for loop in structure.headed_by.values() if loop.is_loop}
    # The first trip of such a loop passes its test.
    entered = {
        count.test.block: loop for loop, count in counts.items() if count and count.trips and not count.specialized
    }
    ahead: dict[Block, frozenset[Descriptor]] = {}
    for block in reversed(structure.order):
        targets = block.successors
        if loop := entered.get(block):
            targets = [target for target in targets if loop.merge not in (target, *_only_successor(target))] or targets
        # After a back edge, nothing more is certain than what follows the loop.
        onward = [ahead[target if target in ahead else structure.headed_by[target].merge] for target in targets]
        ahead[block] = reads[block].union(frozenset.intersection(*onward) if onward else ())
    return ahead[structure.order[0]]


def _only_successor(block: Block) -> list[Block]:
    return block.successors if block.next.op == Op.Branch else []
