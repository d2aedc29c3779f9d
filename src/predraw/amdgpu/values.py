"""Finds the registers that hold a known constant, on every path and in every active lane."""

import heapq
from collections.abc import Iterator, Sequence

from predraw.amdgpu.constants import INLINE_FLOATS, WORD, Element, float_bits, inline_words
from predraw.amdgpu.flow import OUTSIDE, Flow
from predraw.amdgpu.instructions import Instruction
from predraw.amdgpu.operands import EXEC, SGPRS, VECTORS, Operand, each_register

# From a single register to its 32 bits.
Known = dict[int, int]

# Each has no effect but its result. LLVM writes some constants as the reverse or the complement of an inline one.
_MOVES = {"s_mov_b32", "s_movk_i32", "s_mov_b64", "s_brev_b32", "v_mov_b32", "v_mov_b64", "v_bfrev_b32", "v_not_b32"}


def is_move(instruction: Instruction) -> bool:
    return (
        instruction.name in _MOVES
        and instruction.is_plain
        and not instruction.modifiers
        and len(instruction.operands) == 2
        and instruction.kills.bit_count() == (2 if instruction.name.endswith("64") else 1)
        and not instruction.kills & ~(SGPRS | VECTORS)
    )


def move_bytes(move: Instruction) -> int:
    source = move.operands[1]
    spells_inline = not move.name.endswith("64") and source.word in inline_words(Element.F32)
    literal = not (source.is_register or source.is_inline or spells_inline or move.name == "s_movk_i32")
    return 4 + 4 * literal + 4 * ("_e64" in move.code.lower())


def known_values(code: Sequence[Instruction], flow: Flow) -> Iterator[tuple[int, Known]]:
    """Each reachable instruction's index, with what is known just before it. The mapping is reused between steps."""
    on_entry: dict[int, Known] = {start: {} for start in flow.entries}
    pending = sorted(on_entry)
    queued = set(pending)
    while pending:
        queued.remove(start := heapq.heappop(pending))
        known = dict(on_entry[start])
        for index in flow.blocks[start]:
            _step(code[index], known)
        for successor in flow.successors[flow.blocks[start][-1]]:
            before = on_entry.get(successor)
            agreed = known if before is None else dict(before.items() & known.items())
            if successor != OUTSIDE and agreed != before:
                on_entry[successor] = agreed
                if successor not in queued:
                    queued.add(successor)
                    heapq.heappush(pending, successor)
    for start in sorted(on_entry):
        known = dict(on_entry[start])
        for index in flow.blocks[start]:
            yield index, known
            _step(code[index], known)


def _step(instruction: Instruction, known: Known) -> None:
    results = []
    if instruction.name in _MOVES or instruction.halves:
        results = [result for part in instruction.parts for result in _moved(part, known)]
    if known:
        lost = instruction.writes
        if lost & EXEC:
            # Lanes that were inactive during a move hold something else.
            lost |= VECTORS if instruction.may_enable_lanes else 0
            stale = [register for register in known if register & lost]
        else:
            stale = each_register(lost)
        for register in stale:
            known.pop(register, None)
    known.update(results)


def _moved(move: Instruction, known: Known) -> list[tuple[int, int]]:
    if not is_move(move):
        return []
    source, registers = move.operands[1], each_register(move.kills)
    if move.name == "s_movk_i32":
        fits = source.integer is not None and -0x8000 <= source.integer <= 0xFFFF
        return [(move.kills, (((source.integer or 0) & 0xFFFF ^ 0x8000) - 0x8000) & WORD)] if fits else []
    results = []
    for register, word in zip(registers, _words(source, known, len(registers)), strict=True):
        if word is not None:
            if "rev" in move.name:
                word = int(f"{word:032b}"[::-1], 2)
            results.append((register, word ^ WORD if move.name == "v_not_b32" else word))
    return results


def _words(source: Operand, known: Known, count: int) -> Sequence[int | None]:
    if source.is_register and len(registers := each_register(source.registers or 0)) == count:
        return [known.get(register) for register in registers]
    if source.text in INLINE_FLOATS and count == 1:
        return [float_bits(source.text, "f")]
    if count == 1:
        return [source.word]
    # 1/(2π) has more digits as a double, and a larger literal may be sign- or zero-extended.
    if source.text in INLINE_FLOATS and source.text != "0.15915494":
        return 0, float_bits(source.text, "d") >> 32
    if source.integer is not None and -16 <= source.integer < 1 << 31:
        return source.integer & WORD, source.integer >> 32 & WORD
    return None, None
