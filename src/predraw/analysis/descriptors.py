"""Which descriptors are sure to be valid.

With `PARTIALLY_BOUND`, an application may leave out a descriptor that no invocation reaches, and a module does not say
whether it does. So only a descriptor that every invocation reads may be read where the shader would not read it.
"""

from predraw.analysis.loops import count_trips
from predraw.analysis.memory import root_of
from predraw.analysis.structure import Structure
from predraw.spirv import Block, Function, Module, Op
from predraw.spirv.interface import Place, place_of


def bound_places(module: Module, *, is_fully_bound: bool) -> frozenset[Place]:
    """All bindings if the user promises that, and else those loaded from on every path through every entry point."""
    if is_fully_bound:
        return frozenset(filter(None, map(place_of, module.variables())))
    first, *others = (_read_on_every_path(function) for function in {entry.function for entry in module.entry_points})
    return first.intersection(*others)


def _read_on_every_path(function: Function) -> frozenset[Place]:
    structure = Structure(function)
    counts = {loop: count_trips(structure, loop) for loop in structure.headed_by.values() if loop.is_loop}
    # The first trip of such a loop passes its test.
    entered = {
        count.test.block: loop for loop, count in counts.items() if count and count.trips and not count.specialized
    }
    ahead: dict[Block, frozenset[Place]] = {}
    for block in reversed(structure.order):
        targets = block.successors
        if loop := entered.get(block):
            targets = [target for target in targets if loop.merge not in (target, *_only_successor(target))] or targets
        # After a back edge, nothing more is certain than what follows the loop.
        onward = [ahead[target if target in ahead else structure.headed_by[target].merge] for target in targets]
        places = (place_of(root_of(value.args[0])) for value in block if value.op == Op.Load)
        ahead[block] = frozenset(filter(None, places)).union(frozenset.intersection(*onward) if onward else ())
    return ahead[structure.order[0]]


def _only_successor(block: Block) -> list[Block]:
    return block.successors if block.next.op == Op.Branch else []
