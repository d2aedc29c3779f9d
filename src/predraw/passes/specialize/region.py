"""Finds the shortest stretch of a function that holds some instructions, and that a branch can be put around."""

from collections.abc import Collection
from typing import NamedTuple

from predraw.analysis.memory import is_constant_buffer, root_of
from predraw.analysis.structure import Structure
from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.semantics import HANDLES, MOVES, REMOVABLE
from predraw.spirv import DEBUG_BASE, Block, Function, Instruction, Module, Op, StorageClass
from predraw.spirv.ir import BRANCHES, MERGES, TERMINATORS

_PASSABLE = REMOVABLE | BRANCHES | MERGES | {Op.Store, Op.Phi}
_UNALIASED = (
    StorageClass.Input, StorageClass.Output, StorageClass.UniformConstant, StorageClass.Function, StorageClass.Private
)  # fmt: skip


class Region(NamedTuple):
    """`end` is the first instruction after it. That and the first value stand at one level, outside any loop."""

    end: Instruction
    values: list[Instruction]
    results: list[Instruction]
    """Those that later code uses."""
    lifted: list[Instruction]
    """What stands among the `values`, but must first move out to before them."""


def find_region(
    module: Module, function: Function, wanted: Collection[Instruction], frozen: Collection[Instruction]
) -> Region | None:
    """None if the function's control flow allows no such stretch. Nothing `frozen` is left in it."""
    structure = Structure(function)
    values = [value for block in structure.order for value in block]
    places = {value: place for place, value in enumerate(values)}
    first, last = min(map(places.__getitem__, wanted)), max(map(places.__getitem__, wanted))
    while borders := _borders(structure, places, values[first], values[last]):
        start, end = (places[border] for border in borders)
        lifted = [value for value in values[start:end] if value in frozen and value.op != Op.Branch]
        inside = [value for value in values[start:end] if value not in frozen or value.op == Op.Branch]
        results = [value for value in inside if value.type.op != Op.Nop and _last_use(value, places) >= end]
        needed = [_last_use(value, places) for value in results if not _can_leave(module, value, places, start)]
        if all(place < end for place in needed):
            can_lift = not lifted or _can_lift(structure, borders[0].block, lifted, inside)
            return Region(borders[1], inside, results, lifted) if can_lift else None
        first, last = start, max(needed)
    return None


def can_repeat(value: Instruction) -> bool:
    """Whether it gives the same pointer, handle or narrow number wherever it stands."""
    if value.op != Op.Load:
        return value.op in HANDLES or value.op in MOVES
    pointer = value.args[0]
    return pointer.type.storage_class == StorageClass.UniformConstant or is_constant_buffer(root_of(pointer))


def _can_lift(structure: Structure, start: Block, lifted: list[Instruction], inside: list[Instruction]) -> bool:
    """They must run whenever the start does, and no write may pass another access to the same memory."""
    if any(value.op not in _PASSABLE and value.op < DEBUG_BASE for value in inside):
        return False
    if any(structure.around[value.block] is not structure.around[start] for value in lifted):
        return False
    if any(value.op == Op.Phi or (value.op not in REMOVABLE and value.op != Op.Store) for value in lifted):
        return False
    written = {_memory_of(value) for value in (*lifted, *inside) if value.op == Op.Store}
    moved, passed = (
        {_memory_of(value) for value in part if value.op in (Op.Load, Op.Store)} for part in (lifted, inside)
    )
    return written.isdisjoint(moved & passed)


def _memory_of(access: Instruction) -> object:
    """Equal for any two accesses that may meet."""
    root = root_of(access.args[0])
    return root if is_constant_buffer(root) or root.type.storage_class in _UNALIASED else None


def _last_use(value: Instruction, places: dict[Instruction, int]) -> int:
    return max((places[user] for user in value.users), default=0)


def _can_leave(module: Module, value: Instruction, places: dict[Instruction, int], start: int) -> bool:
    """A value leaves through a phi, or else is made again after the region."""
    pending = [value]
    for part in pending:
        if places.get(part, -1) >= start and not is_promotable_type(module, part.type):
            if not can_repeat(part):
                return False
            pending += part.args
    return True


def _borders(
    structure: Structure, places: dict[Instruction, int], first: Instruction, last: Instruction
) -> tuple[Instruction, Instruction] | None:
    """Tries the sides of the selections around `first`, from the innermost out to the whole function."""
    inner = structure.around[first.block]
    selections = [outer for outer in (inner.outwards() if inner else ()) if outer.breakable is None]
    sides = [(side, outer.merge) for outer in selections for side in outer.header.successors]
    for entry, exit in (*sides, (structure.order[0], None)):
        cuts = _cuts(entry, exit)
        before = [cut for cut in cuts if places[cut] <= places[first]]
        # A function's last return is no part of any region.
        after = [
            cut for cut in cuts if places[cut] > places[last] or (cut is last and last.op in TERMINATORS - BRANCHES)
        ]
        if before and after and before[-1] is not after[0]:
            return before[-1], after[0]
    return None


def _cuts(block: Block, exit: Block | None) -> list[Instruction]:
    """The instructions before which a sequence of blocks can be cut."""
    cuts = []
    while block is not exit:
        if block.continue_target is None:
            value = block.head
            while value is not block.tail:
                cuts += [value] * (value.op < DEBUG_BASE)
                value = value.next
            cuts.append(value)
        following = [block.merge_block] if block.merge_block else block.successors
        if len(following) != 1:
            break
        (block,) = following
    return cuts
