"""Names slots after the source, so that a frame debugger shows `predraw_exp2_of_exposure` and not an offset."""

from collections.abc import Iterator, Sequence
from itertools import islice

from predraw.analysis.memory import path_of, root_of
from predraw.passes.preamble.storage.layout import Slot
from predraw.spirv import Instruction, Op, bits_to_float, op_name
from predraw.support.text import identifier

_MOST_SOURCES = 3
_MOST_STEPS = 64
_TEMPORARIES = ("param", "indexable")
"""glslang's own names."""


def name_slots(slots: Sequence[Slot]) -> list[Slot]:
    """The prefix keeps a name apart from every language's keywords, and from the members of an extended block."""
    named, taken = [], set()
    for slot in slots:
        name = f"predraw_{identifier(_describe(slot)) or f'at{slot.offset}'}"
        while name in taken:
            name += f"_at{slot.offset}"
        taken.add(name)
        named.append(slot._replace(name=name))
    return named


def _describe(slot: Slot) -> str:
    if not slot.values:
        _, promotion = slot.promotions[0]
        number = f"{bits_to_float(promotion.bits, 32):.7g}" if promotion.type.is_float else str(promotion.bits)
        return f"constant_{number.replace('-', 'minus')}"
    if name := next(filter(None, (_own_name(value) for _, value in slot.values)), ""):
        return name
    _, value = slot.values[0]
    sources = "_".join(islice(dict.fromkeys(_sources(value)), _MOST_SOURCES))
    operation = op_name(value.op)
    return sources and (f"from_{sources}" if operation.startswith("Op") else f"{operation.lower()}_of_{sources}")


def _sources(value: Instruction) -> Iterator[str]:
    """The nearest names among what a value is computed from, from left to right."""
    pending = [value]
    seen: set[Instruction] = set()
    while pending and len(seen) < _MOST_STEPS:
        if (part := pending.pop()) in seen:
            continue
        seen.add(part)
        if name := _own_name(part) or (_member_name(part.args[0]) if part.op == Op.Load else ""):
            yield name
        elif part.op != Op.Load:
            pending += (arg for arg in reversed(part.args) if arg.op != Op.Label)


def _own_name(value: Instruction) -> str:
    return "" if value.name in _TEMPORARIES else value.name


def _member_name(pointer: Instruction) -> str:
    """The name of the innermost member on the way, or else of the variable."""
    root = root_of(pointer)
    name, type = root.name, root.type.element
    for index in path_of(pointer):
        # Slang wraps each array and matrix in a structure, whose one member it calls `data`.
        if type.op == Op.TypeStruct and (member := type.member_name(index.integer or 0)) and member != "data":
            name = member
        type = type.child(index.integer or 0)
    return name
