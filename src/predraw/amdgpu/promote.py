"""Loads a kernel's repeated literals into spare scalar registers, once, at its start.

A literal adds 4 bytes to each instruction that has one, and a register adds none. Both take one read of the constant
bus, and all of an instruction's uses of its literal change together, so the bus carries exactly what it did before.
The idea is from the constant promotion in Mesa's compiler for Apple GPUs.
"""

import bisect
import functools
import re
from typing import NamedTuple

from predraw.allocate import Item, allocate
from predraw.amdgpu.constants import Element, inline_words
from predraw.amdgpu.context import Context
from predraw.amdgpu.flow import OUTSIDE, Flow
from predraw.amdgpu.functions import Edit, Function, alignment
from predraw.amdgpu.instructions import Instruction
from predraw.amdgpu.kernels import Kernel
from predraw.amdgpu.opcodes import Trait, Unit
from predraw.amdgpu.operands import SGPRS, Span
from predraw.amdgpu.statements import Statement

# Each load is one more instruction for every wave. Two uses would at best trade it for 4 bytes.
_FEWEST_USES = 3
# In these a literal is part of the encoding, or is not read as a register would be.
_KEEPS_LITERAL = re.compile(
    r"(fma|mad)[am]k|^s_(movk|cmovk|cmpk|addk|mulk|getreg)|lane|accvgpr|mfma|wmma|dot|mix|bf16|[fb]p?[468]|pk_fmac"
    r"|^v_s_|^v_pk_\w+32|qsad"
)
_DOUBLES = re.compile(r"v_(add|mul|fma|fmac|(min|max)(_num)?|cmpx?_(?!class)[a-z]+)_f64")
_WIDENING_MULTIPLY = re.compile(r"v_mad_(co_)?[iu]64_[iu]32")

# Instructions by index, each with where the literal stands in its text.
_Places = list[tuple[int, list[Span]]]


class _Constant(NamedTuple):
    """A word or, in two registers, a double whose high half is that word."""

    word: int
    registers: int


def promote_literals(function: Function, kernel: Kernel, flow: Flow, newline: str, context: Context) -> None:
    uses = _find_uses(function)
    if not uses:
        return
    entry = _entry(function, flow)
    if entry is None:
        context.explain(
            function.places[0], "promoted no literal: the kernel calls, or shares registers with, other code"
        )
        return
    spare = _spare_registers(function, kernel, context)
    items = [
        Item(4 * len(places) - _load_bytes(constant), constant.registers, constant.registers)
        for constant, places in uses.items()
    ]
    chosen = allocate(items, spare.stop, spare.start)
    if _may_grow(function, [use for number, use in enumerate(uses.items()) if number in chosen]):
        context.explain(function.places[0], "promoted no literal: padding before a loop could outweigh the gain")
        return
    loads = []
    for number, (constant, places) in enumerate(uses.items()):
        what, first_use = f"{constant.word:#x} ({len(places)} uses)", function.places[places[0][0]]
        if (first := chosen.get(number)) is None:
            context.explain(first_use, f"kept the literal {what}: no scalar register is known to be free of cost")
            continue
        register = f"s{first}" if constant.registers == 1 else f"s[{first}:{first + 1}]"
        for index, spans in places:
            function.rewrite(index, (Edit(*span, register) for span in spans))
        loads += _loads(constant, first)
        context.promoted += 1
        context.explain(first_use, f"promoted {what} to {register}", int(items[number].value))
    if loads:
        context.edits.append(Edit(entry.start, entry.start, "".join(f"\t{load}{newline}" for load in loads)))
        count = max(first + items[number].size for number, first in chosen.items())
        context.edits += kernel.grow(count, context.gpu)


def _may_grow(function: Function, promoted: list[tuple[_Constant, _Places]]) -> bool:
    """The loads push code down before their uses pull it up, and each alignment may round that shift upwards."""
    shrunk = sorted(index for _, places in promoted for index, _ in places)
    shift, passed = sum(_load_bytes(constant) for constant, _ in promoted), 0
    for index, extra in function.extras:
        if function.body < index < len(function.code):
            reached = bisect.bisect_left(shrunk, index)
            shift, passed = shift - 4 * (reached - passed), reached
            shift += -shift % alignment(extra)
    return shift > 4 * (len(shrunk) - passed)


def _find_uses(function: Function) -> dict[_Constant, _Places]:
    """The constants that are worth a register, with the instructions that use each."""
    uses: dict[_Constant, _Places] = {}
    for index, instruction in enumerate(function.code):
        if instruction.unit in (Unit.VALU, Unit.SALU) and index not in function.pinned:
            literals = _literals(instruction)
            if literals and len(constants := set(literals.values())) == 1 and (constant := constants.pop()):
                uses.setdefault(constant, []).append((index, list(literals)))
    return {
        constant: places
        for constant, places in uses.items()
        if len(places) >= _FEWEST_USES and 4 * len(places) > _load_bytes(constant)
    }


def _literals(instruction: Instruction) -> dict[Span, _Constant | None]:
    """The operands that may be literals. Those that a register cannot replace map to None."""
    literals: dict[Span, _Constant | None] = {}
    for part in instruction.parts:
        for position, operand in enumerate(part.operands):
            if operand.registers or operand.is_inline or operand.text == "null":
                continue
            registers = _registers_for(part.name, position) if part.is_plain else 0
            word = operand.word
            usable = registers and word is not None and not _may_be_inline(word, part.name)
            literals[part.spans[position]] = _Constant(word or 0, registers) if usable else None
    return literals


@functools.lru_cache(maxsize=1 << 12)
def _registers_for(name: str, position: int) -> int:
    """How many registers can stand for a literal in this operand. 0 if none can."""
    if _DOUBLES.fullmatch(name):
        return 2
    if _WIDENING_MULTIPLY.fullmatch(name):
        return int(position in (2, 3))
    return int("64" not in name and not _KEEPS_LITERAL.search(name))


def _may_be_inline(word: int, name: str) -> bool:
    """Operand types are not modelled, so a word that is inline for any type of the instruction is left alone."""
    if word in inline_words(Element.F32):
        return True
    return "16" in name and (word in inline_words(Element.F16) or 0xFFF0 <= word <= 0xFFFF or _is_negative_short(word))


def _is_negative_short(word: int) -> bool:
    return word >= 0xFFFF8000


def _load_bytes(constant: _Constant) -> int:
    return sum(8 if load.startswith("s_mov_b32") and "0x" in load else 4 for load in _loads(constant, 0))


def _loads(constant: _Constant, first: int) -> list[str]:
    word, last = constant.word, first + constant.registers - 1
    short = word < 0x8000 or _is_negative_short(word)
    load = f"s_movk_i32 s{last}, {word & 0xFFFF:#x}" if short else f"s_mov_b32 s{last}, {word:#x}"
    return [load] if first == last else [f"s_mov_b32 s{first}, 0", load]


def _entry(function: Function, flow: Flow) -> Statement | None:
    """The statement before which code runs exactly once, first. None if other code could see or change registers."""
    # A trap handler gives every register back.
    calls = any(Trait.ESCAPES in instruction.traits and instruction.name != "s_trap" for instruction in function.code)
    if calls or function.side_entries - {len(function.code)} or any(OUTSIDE in edges for edges in flow.successors):
        return None
    from_header = _branch_targets(function.code[: function.body])
    from_body = _branch_targets(function.code[function.body :])
    if from_body & {function.name, *(label.name for index, label in function.labels if index < function.body)}:
        return None
    labels = [label for index, label in function.labels if index == function.body]
    entry = next((label for label in labels if label.name in from_body), function.places[function.body])
    return entry if from_header <= {label.name for label in labels if label.start < entry.start} else None


def _branch_targets(code: list[Instruction]) -> set[str]:
    return {instruction.operands[-1].text for instruction in code if Trait.BRANCH in instruction.traits}


def _spare_registers(function: Function, kernel: Kernel, context: Context) -> range:
    spare = kernel.spare_registers(context.gpu)
    named = functools.reduce(
        int.__or__,
        (instruction.reads | instruction.writes for instruction in function.code if instruction.name != "s_trap"),
        0,
    )
    first = max(spare.start, (named & SGPRS).bit_length())
    # GFX12 tracks hazards by pairs of registers, so reading one half would make writes to the other unsafe.
    return range(first + first % 2 if context.gpu.generation == 12 else first, spare.stop)
