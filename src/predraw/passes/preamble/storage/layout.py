"""Shares the push constants and the `uniforms` buffer among hoisted values and promoted constants."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from predraw.allocate import Item, allocate
from predraw.passes.preamble.hoisting import Hoisting
from predraw.passes.preamble.promote import Promotion
from predraw.passes.settings import PushRange
from predraw.spirv import Instruction


@dataclass
class Slot:
    """Something to store once, for all the stages that want it."""

    size: int
    alignment: int
    computed: tuple[Instruction, ...] = ()
    """The preamble's value, or one for each trip of a loop. Empty for a constant."""
    benefit: float = 0.0
    values: list[tuple[Hoisting, Instruction]] = field(default_factory=list)
    promotions: list[tuple[Hoisting, Promotion]] = field(default_factory=list)
    role: str = ""
    """`push` or `uniforms`, and empty if it found no room."""
    offset: int = 0
    """From the start of all push constants, or of the buffer."""


def place_slots(slots: Sequence[Slot], push: PushRange | None, budget: int, *, preamble_fills_push: bool) -> None:
    """Fill the push constants first, since they need no descriptor."""
    if push is not None:
        eligible = [slot for slot in slots if not slot.computed or preamble_fills_push]
        _fill(eligible, "push", push.offset, push.offset + push.size)
    _fill([slot for slot in slots if not slot.role], "uniforms", 0, budget)


def _fill(slots: list[Slot], role: str, start: int, end: int) -> None:
    items = [Item(slot.benefit, slot.size, slot.alignment) for slot in slots]
    has_short_reach = any(use.reach for slot in slots for _, each in slot.promotions for use in each.uses)
    offsets = {}
    if not has_short_reach and sum(slot.size for slot in slots) <= end - start:
        # With room for all, program order keeps values that are used together next to each other, for wide loads.
        in_order = [Item(item.size * (2 - at / len(items)), item.size, item.alignment) for at, item in enumerate(items)]
        offsets = allocate(in_order, end, start)
    if len(offsets) < len(items):
        offsets = allocate(items, end, start)
    for index, offset in offsets.items():
        slots[index].role, slots[index].offset = role, offset
