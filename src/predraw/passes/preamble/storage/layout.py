"""Shares the push constants and the `uniforms` buffer among hoisted values and promoted constants."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from predraw.allocate import Item, allocate
from predraw.analysis.uniformity import BY_ROW
from predraw.passes.forms import Form
from predraw.passes.hoisted import RowLayout
from predraw.passes.preamble.choice import Choice
from predraw.passes.preamble.payoff import StagePlan
from predraw.passes.preamble.promote import Promotion
from predraw.passes.preamble.storage.slots import slot_extent
from predraw.passes.settings import PushRange
from predraw.spirv import Instruction, Module, Type
from predraw.spirv.layout import align

_ROW = 16
ROW_RANGE_BYTES = 8
"""Where there are rows, the uniforms open with the index of the first and their number."""


class Slot(NamedTuple):
    """Something to store once, for all the stages that want it."""

    size: int
    alignment: int
    computed: tuple[Instruction, ...] = ()
    """The preamble's value, or one for each view and each trip of a loop. Empty for a constant."""
    benefit: float = 0.0
    values: tuple[tuple[Choice, Instruction], ...] = ()
    promotions: tuple[tuple[Choice, Promotion], ...] = ()
    role: str = ""
    """`push`, `uniforms` or `rows`, and empty if it has no room."""
    offset: int = 0
    """From the start of all push constants, of the buffer, or of a row."""
    is_per_row: bool = False
    name: str = ""

    @property
    def type(self) -> Type:
        """Of one value, in the module of any of its readers."""
        return self.values[0][1].type if self.values else self.promotions[0][1].type

    @property
    def is_required(self) -> bool:
        return any(value in choice.analysis.position.required for choice, value in self.values)


def gather_slots(
    preamble: Module, plans: Sequence[StagePlan], results: Mapping[Choice, Sequence[tuple[Instruction, ...]]]
) -> list[Slot]:
    """One slot for each distinct constant, and each distinct result that the preamble has for the stored values."""
    slots: dict[object, Slot] = {}
    for plan in plans:
        for choice in plan.choices:
            for (value, benefit), result in zip(choice.stored.items(), results[choice], strict=True):
                is_per_row = bool(choice.analysis.uniformity.rate(value) & BY_ROW)
                extent = slot_extent(preamble, result[0].type, len(result))
                slot = slots.get((is_per_row, result)) or Slot(*extent, result, is_per_row=is_per_row)
                slots[is_per_row, result] = slot._replace(
                    benefit=slot.benefit + benefit, values=(*slot.values, (choice, value))
                )
        for choice in plan.choices:
            for promotion in choice.promotions:
                key = promotion.type.op, promotion.type.literals, promotion.bits
                slot = slots.get(key) or Slot(4, 4)
                benefit = slot.benefit + (promotion.benefit + promotion.rank * 1e-3)
                slots[key] = slot._replace(benefit=benefit, promotions=(*slot.promotions, (choice, promotion)))
    return list(slots.values())


def place_slots(slots: list[Slot], push: PushRange | None, uniforms: range, form: Form) -> list[Slot]:
    """The slots with their roles and offsets. Push constants are filled first, since they need no descriptor.

    `uniforms` are the offsets that the buffer has room at. A row may be as large.
    """
    slots = slots.copy()
    areas = {"push": (push.offset, push.offset + push.size)} if push else {}
    areas["uniforms"] = uniforms.start + ROW_RANGE_BYTES * any(slot.is_per_row for slot in slots), uniforms.stop
    areas["rows"] = 0, len(uniforms) * (len(uniforms) >= ROW_RANGE_BYTES)
    _place_required(slots, areas, form)
    for role, (start, end) in areas.items():
        takes_results = role != "push" or form.fills_push_constants
        eligible = [
            at
            for at, slot in enumerate(slots)
            if not slot.role and slot.is_per_row == (role == "rows") and (takes_results or not slot.computed)
        ]
        for index, offset in _pack([slots[at] for at in eligible], start, max(start, end)).items():
            slots[eligible[index]] = slots[eligible[index]]._replace(role=role, offset=offset)
    return slots


def _place_required(slots: list[Slot], areas: dict[str, tuple[int, int]], form: Form) -> None:
    """A position's values go first and together, so that nothing else can take their room. `areas` shrinks by it."""
    required = sorted((at for at, slot in enumerate(slots) if slot.is_required), key=lambda at: -slots[at].alignment)
    size = sum(align(slots[at].size, slots[at].alignment) for at in required if not slots[at].is_per_row)
    is_pushed = "push" in areas and form.fills_push_constants and size <= room_in(*areas["push"])
    for at in required:
        role = "rows" if slots[at].is_per_row else "push" if is_pushed else "uniforms"
        start, end = areas[role]
        slots[at] = slots[at]._replace(role=role, offset=align(start, slots[at].alignment))
        areas[role] = slots[at].offset + slots[at].size, end


def room_in(start: int, end: int) -> int:
    """The bytes that surely fit, whatever their alignment, if the most aligned come first."""
    return end - align(start, _ROW)


def lay_out_rows(slots: Sequence[Slot], per: str, start: int) -> RowLayout | None:
    """The rows follow the uniforms, which start at `start`."""
    if not (in_row := slots_in(slots, "rows")):
        return None
    alignment = max(16, *(slot.alignment for slot in in_row))
    end = max((slot.offset + slot.size for slot in slots_in(slots, "uniforms")), default=start + ROW_RANGE_BYTES)
    return RowLayout(per, align(end, alignment), align(in_row[-1].offset + in_row[-1].size, alignment))


def slots_in(slots: Sequence[Slot], role: str) -> list[Slot]:
    return sorted((slot for slot in slots if slot.role == role), key=lambda slot: slot.offset)


def _pack(slots: list[Slot], start: int, end: int) -> dict[int, int]:
    """The offsets of those that find room, by their indices."""
    items = [Item(slot.benefit, slot.size, slot.alignment) for slot in slots]
    has_short_reach = any(use.reach for slot in slots for _, promotion in slot.promotions for use in promotion.uses)
    offsets = {}
    if not has_short_reach and sum(slot.size for slot in slots) <= end - start:
        # With room for all, program order keeps values that are used together next to each other, for wide loads.
        in_order = [Item(item.size * (2 - at / len(items)), item.size, item.alignment) for at, item in enumerate(items)]
        offsets = allocate(in_order, end, start)
    return offsets if len(offsets) == len(items) else allocate(items, end, start)
