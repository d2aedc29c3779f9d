"""Lays out a program's frame, and writes the file that docs/bytecode.md describes.

The frame is all that a run changes. Its fixed part has the two outputs, the constants, the registers that outlive a
block, and the variables. Each block then appends its results to that part, from the same place on.
"""

import itertools
import struct
import zlib
from collections.abc import Iterable, Sequence

from predraw.host.bytecode.operations import MAGIC, OPCODES, OPERATIONS, VERSION, Access, Action, slot_bytes
from predraw.host.bytecode.scheduling import schedule
from predraw.host.bytecode.selection import Item, Place, Selector, Word, is_narrowing
from predraw.host.lowering import lower
from predraw.host.manifest import ADDRESSES, PUSH_CONSTANTS, ROW_INDICES, ROWS, Preamble, PreambleInput
from predraw.host.program import NOTHING, PUSH, UNIFORMS, Exit, Program, ScalarBlock
from predraw.spirv import Module
from predraw.spirv.layout import align

_INPUT_KINDS = ("buffer", PUSH_CONSTANTS, "descriptors", ADDRESSES, *ROW_INDICES)
"""In the order of the header's `predraw_input_kind`."""

_HEADER_BYTES = 56
_MAX_COUNT = 0xFFFF
_IMAGE_ALIGNMENT = 16


def encode_bytecode(module: Module, preamble: Preamble, uniforms: bytes, push: bytes) -> bytes:
    """The file for a preamble's module. `uniforms` and `push` are the initial data of the two outputs."""
    program = lower(module, preamble, uniforms, push)
    encoder = _Encoder(program)
    blocks = [encoder.block(position) for position in range(len(program.blocks))]
    starts = list(itertools.accumulate(map(len, blocks), initial=0))
    rows_input = next((at for at, entry in enumerate(preamble.inputs) if entry.descriptor == ROWS), 0)
    words = [
        *(len(preamble.inputs), len(preamble.specialization), len(blocks), starts[-1]),
        *(len(encoder.fixed), len(encoder.tables), encoder.frame_size),
        *(len(uniforms), len(push), preamble.rows.stride if preamble.rows else 0, rows_input),
    ]
    words += _interface(preamble)
    words += itertools.chain(starts[:-1], *blocks)
    body = struct.pack(f"<{len(words)}I", *words) + encoder.fixed + encoder.tables
    return MAGIC + struct.pack("<II", VERSION, zlib.adler32(body)) + body


def matches_manifest(bytecode: bytes, preamble: Preamble) -> bool:
    """Whether a program asks for the inputs and the constants that the manifest lists."""
    counts, words = struct.pack("<II", len(preamble.inputs), len(preamble.specialization)), _interface(preamble)
    return bytecode.startswith(counts, 12) and bytecode.startswith(
        struct.pack(f"<{len(words)}I", *words), _HEADER_BYTES
    )


def _interface(preamble: Preamble) -> list[int]:
    words = [word for entry in preamble.inputs for word in _describe(entry, preamble)]
    for constant in preamble.specialization:
        words += (constant.id, constant.default_bits & 0xFFFFFFFF, constant.default_bits >> 32)
    return words


def _describe(entry: PreambleInput, preamble: Preamble) -> tuple[int, int, int, int]:
    if entry.set is None or entry.binding is None:
        kind = preamble.rows.per if entry.descriptor == ROWS and preamble.rows else entry.descriptor
        return _INPUT_KINDS.index(kind), 0, 0, 0
    if entry.needs_resolver:
        return _INPUT_KINDS.index("descriptors"), entry.set, entry.binding, 0
    return _INPUT_KINDS.index("buffer"), entry.set, entry.binding, int(entry.element)


class _Encoder:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.fixed = bytearray(program.memories[UNIFORMS].initial + program.memories[PUSH].initial)
        self.tables = bytearray()
        self._aliases: dict[int, int] = {}
        for step in (step for block in program.blocks for step in block.steps if is_narrowing(program, step)):
            self._aliases[step.result] = self._holder(step.operands[0])
        self._items = list(map(Selector(program, self._place_memories()).select, program.blocks))

        self._homes: dict[int, int] = {}
        """The offsets of the registers in the fixed part."""
        for items, block in zip(self._items, program.blocks, strict=True):
            own = {item.result for item in items}
            for register in map(self._holder, _registers(items, block)):
                if register != NOTHING and register not in own and register not in self._homes:
                    bits = program.constants.get(register, 0).to_bytes(slot_bytes(program.widths[register]), "little")
                    self._homes[register] = _append(self.fixed, bits, len(bits))
        self.frame_size = self._next = _append(self.fixed, b"", _IMAGE_ALIGNMENT)
        self._offsets: dict[int, int] = {}
        self._words: list[int] = []

    def _holder(self, register: int) -> int:
        return self._aliases.get(register, register)

    def _place_memories(self) -> dict[int, Place]:
        memories = self._program.memories
        steps = [step for block in self._program.blocks for step in block.steps]
        written = {step.source for step in steps if step.primitive == "store"}
        start = len(memories[UNIFORMS].initial)
        places = {UNIFORMS: Place(0, start, False), PUSH: Place(start, len(memories[PUSH].initial), False)}
        for number in sorted(written.union(step.source for step in steps if step.primitive == "load")):
            initial, is_table = memories[number].initial, number not in written
            if number not in places and memories[number].input is None:
                start = _append(self.tables if is_table else self.fixed, initial, 8)
                places[number] = Place(start, len(initial), is_table)
        _append(self.tables, b"", 4)
        return places

    def block(self, position: int) -> list[int]:
        self._offsets, self._words, self._next = {}, [], len(self.fixed)
        items, exits = self._items[position], self._program.blocks[position].exits
        for run in schedule(items, self._aliases):
            groups = [list(map(self._word, item.operands)) for item in self._placing(run)]
            self._emit(run[0].action, run[0].immediates, groups)
        self._move([(item.result, self._word(item.result)) for item in items if item.result in self._homes])
        for exit in exits:
            self._leave(exit)
        self._emit(Access("end"), (), [()])
        self.frame_size = max(self.frame_size, self._next)
        return self._words

    def _placing(self, run: Iterable[Item]) -> Iterable[Item]:
        for item in run:
            if size := OPERATIONS[item.action].result_bytes:
                self._offsets[item.result] = self._next
                self._next += size
            yield item

    def _word(self, operand: int | Word) -> int:
        if isinstance(operand, Word):
            return operand.value
        register = self._holder(operand)
        return self._offsets[register] if register in self._offsets else self._homes[register]

    def _leave(self, exit: Exit) -> None:
        overwritten = {self._homes[phi] for phi, _ in exit.moves}

        def saved(register: int) -> int:
            """Where the register's present value is, even after the moves."""
            if (offset := self._word(register)) not in overwritten:
                return offset
            size = slot_bytes(self._program.widths[register])
            self._emit(Access("copy", 8 * size), (), [(offset,)])
            self._next += size
            return self._next - size

        condition = () if exit.condition == NOTHING else (saved(exit.condition),)
        self._move([(phi, saved(value)) for phi, value in exit.moves], condition)
        self._emit(Access("branch" if condition else "jump"), (*condition, exit.target), [()])

    def _move(self, moves: Sequence[tuple[int, int]], condition: tuple[int, ...] = ()) -> None:
        """Give each of these registers, in the fixed part, the value at an offset."""
        for size in (4, 8):
            sized = [move for move in moves if slot_bytes(self._program.widths[move[0]]) == size]
            groups = [(self._homes[register], offset) for register, offset in sized]
            self._emit(Access("move_if" if condition else "move", 8 * size), condition, groups)

    def _emit(self, action: Action, immediates: Sequence[int], groups: Sequence[Sequence[int]]) -> None:
        for first in range(0, len(groups), _MAX_COUNT):
            part = groups[first : first + _MAX_COUNT]
            self._words += itertools.chain([OPCODES[action] | len(part) << 16], immediates, *part)


def _registers(items: Iterable[Item], block: ScalarBlock) -> list[int]:
    """Those that a block reads, and the phis that it writes."""
    registers = [operand for item in items for operand in item.operands if isinstance(operand, int)]
    for exit in block.exits:
        registers += [exit.condition, *itertools.chain(*exit.moves)]
    return registers


def _append(area: bytearray, data: bytes, alignment: int) -> int:
    start = align(len(area), alignment)
    area += bytes(start - len(area)) + data
    return start
