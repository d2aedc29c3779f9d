"""Runs a preamble's `Program` for a batch of draws at once.

Draws may take different paths. Each block has a mask of the draws that wait at it, and the earliest such block runs
next. It computes for all draws, which is harmless since no primitive traps, and keeps the results of those in its mask.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from predraw.host.numpy_primitives import BITS, Array, primitive
from predraw.host.program import NOTHING, PUSH, UNIFORMS, Exit, Program, Step

Bytes = bytes | memoryview | Array
"""An input that serves every draw, or an array with a row for each."""
Mask = Array | None
"""The draws that are running. None stands for all of them."""
Resolver = Callable[[int], Array]
"""Gives the bytes from a buffer address on, or those of a descriptor in an array, as one row."""


class _State(NamedTuple):
    registers: list[Array]
    memories: list[Array]
    """Bytes, with a row for each draw. Memory that is never written may have one row for all."""
    specialization: Mapping[int, int]
    resolvers: Mapping[int, Resolver]
    """By the number of the memory."""


class Evaluator:
    """A program made ready to run many times. Runs share nothing that changes, so threads may share an evaluator."""

    def __init__(self, program: Program) -> None:
        self._program = program
        zeros = {width: np.zeros(1, dtype) for width, dtype in BITS.items()}
        self._registers = [zeros[width] for width in program.widths]
        for register, bits in program.constants.items():
            self._registers[register] = np.array([bits], BITS[program.widths[register]])
        self._shared = frozenset(program.shared_registers())
        self._steps = [[(step, self._function(step)) for step in block.steps] for block in program.blocks]
        stored = {step.source for block in program.blocks for step in block.steps if step.primitive == "store"}
        self._written = stored | {UNIFORMS, PUSH}

    def run(
        self, given: Sequence[Bytes | Resolver], specialization: Mapping[int, int], draws: int
    ) -> tuple[Array, Array]:
        """The bytes of the uniforms and of the push constants, with a row for each draw.

        `specialization` maps positions in the manifest to bits.
        """
        inputs = [
            np.frombuffer(data, np.uint8)[np.newaxis] if isinstance(data, bytes | memoryview) else data
            for data in given
        ]
        if (rows := self._program.rows) is None:
            memories = self._run_batch(inputs, specialization, draws)
            return memories[UNIFORMS], memories[PUSH]
        return self._run_rows(rows, inputs, specialization, draws)

    def _run_rows(
        self, rows: int, inputs: Sequence[Array | Resolver], specialization: Mapping[int, int], draws: int
    ) -> tuple[Array, Array]:
        """Runs each row as a draw of its own with a range of one, since a loop over them would be slow in Python."""
        position, stride = self._program.memories[rows].input or 0, self._program.memories[rows].stride
        given = inputs[position]
        assert not callable(given)
        first, count = map(int, given[0].view(np.uint32))
        lanes = max(count, 1)
        ranges = np.stack([np.arange(first, first + lanes), np.full(lanes, min(count, 1))], axis=1).astype(np.uint32)
        spread = [data if callable(data) or len(data) == 1 else data.repeat(lanes, axis=0) for data in inputs]
        spread[position] = np.tile(ranges.view(np.uint8), (draws, 1))
        memories = self._run_batch(spread, specialization, draws * lanes)
        uniforms = memories[UNIFORMS][::lanes]
        uniforms[:, : given.shape[1]] = given
        filled = memories[rows].reshape(draws, lanes * stride)[:, : count * stride]
        return np.concatenate([uniforms, filled], axis=1), memories[PUSH][::lanes]

    def _run_batch(
        self, inputs: Sequence[Array | Resolver], specialization: Mapping[int, int], draws: int
    ) -> list[Array]:
        memories, resolvers = [], {}
        for number, (initial, position, access, stride) in enumerate(self._program.memories):
            own = np.frombuffer(initial or bytes(stride), np.uint8)[np.newaxis]
            data = own if position is None or access == "rows" else inputs[position]
            if callable(data):
                resolvers[number], data = data, own
            memories.append(data.repeat(draws, axis=0) if number in self._written else data)
        state = _State(self._registers.copy(), memories, specialization, resolvers)
        waiting: dict[int, Mask] = {0: None} if draws else {}
        with np.errstate(all="ignore"):
            while waiting:
                position = min(waiting)
                mask = waiting.pop(position)
                mask = None if mask is None or mask.all() else mask
                self._run_steps(position, state, mask)
                _leave(self._program.blocks[position].exits, state.registers, mask, waiting)
        return memories

    def _function(self, step: Step) -> Callable[..., Array] | None:
        widths = self._program.widths
        if step.source != NOTHING:
            return None
        return primitive(step.primitive, widths[step.result], widths[step.operands[0]])

    def _run_steps(self, position: int, state: _State, mask: Mask) -> None:
        registers = state.registers
        for step, function in self._steps[position]:
            operands = [registers[register] for register in step.operands]
            if function is not None:
                value = function(*operands)
            elif step.primitive == "store":
                _store(state.memories[step.source], operands[0], operands[1], mask)
                continue
            elif step.source in state.resolvers and step.primitive == "load":
                value = _resolve(state.resolvers[step.source], operands, self._program.widths[step.result], mask)
            else:
                value = self._read(step, operands, state)
            if mask is not None and step.result in self._shared:
                value = np.where(mask, value, registers[step.result])
            registers[step.result] = value

    def _read(self, step: Step, operands: list[Array], state: _State) -> Array:
        if step.primitive == "load":
            return _load(state.memories[step.source], operands[0], self._program.widths[step.result])
        if step.primitive == "size":
            return np.array([state.memories[step.source].shape[1]], np.uint64)
        given = state.specialization.get(step.source)
        return operands[0] if given is None else np.array([given], np.uint64)


def _leave(exits: list[Exit], registers: list[Array], mask: Mask, waiting: dict[int, Mask]) -> None:
    """Send each running draw through the first exit that applies to it."""
    for condition, target, moves in exits:
        taking, is_last = mask, True
        if condition != NOTHING:
            holds = registers[condition] if mask is None else registers[condition] & mask
            if not holds.any():
                continue
            staying = ~holds if mask is None else mask & ~holds
            if staying.any():
                taking, mask, is_last = holds, staying, False
        values = [registers[value] for _, value in moves]
        for (phi, _), value in zip(moves, values, strict=True):
            registers[phi] = value if taking is None else np.where(taking, value, registers[phi])
        others = waiting.get(target)
        waiting[target] = taking if others is None or taking is None else taking | others
        if is_last:
            return


def _load(memory: Array, offsets: Array, width: int) -> Array:
    size = width // 8
    last = memory.shape[1] - size
    if last < 0 or (len(offsets) == 1 and int(offsets[0]) > last):
        return np.zeros(1, BITS[width])
    if len(offsets) == 1:
        start = int(offsets[0])
        column: Array = memory[:, start : start + size].view(BITS[width])
        return column.flatten()
    inside = offsets <= last
    columns = np.where(inside, offsets, 0).astype(np.intp)[:, np.newaxis] + np.arange(size)
    values = np.ascontiguousarray(np.take_along_axis(memory, columns, axis=1)).view(BITS[width])[:, 0]
    return np.where(inside, values, np.zeros(1, BITS[width]))


def _resolve(resolver: Resolver, operands: list[Array], width: int, mask: Mask) -> Array:
    """A load through a resolver, which is only asked on behalf of the running draws."""
    offsets, keys, running = np.broadcast_arrays(operands[0], operands[-1], np.ones(1, bool) if mask is None else mask)
    values, pending = np.zeros(len(keys), BITS[width]), np.flatnonzero(running)
    while len(pending):
        key = keys[pending].min()
        data = resolver(int(key))
        if len(operands) > 1:
            served, within = keys[pending] == key, offsets[pending]
        else:
            within = keys[pending] - key
            served = within <= max(data.shape[1] - width // 8, 0)
        values[pending[served]] = _load(data, within[served], width)
        pending = pending[~served]
    return values


def _store(memory: Array, offsets: Array, values: Array, mask: Mask) -> None:
    draws, size = len(memory), values.itemsize
    last = memory.shape[1] - size
    if last < 0:
        return
    if len(offsets) == 1:
        if (start := int(offsets[0])) <= last:
            column = memory[:, start : start + size].view(values.dtype)[:, 0]
            np.copyto(column, values, where=True if mask is None else mask)
        return
    rows = np.flatnonzero(offsets <= last if mask is None else (offsets <= last) & mask)
    columns = offsets[rows].astype(np.intp)[:, np.newaxis] + np.arange(size)
    memory[rows[:, np.newaxis], columns] = np.broadcast_to(values, draws)[rows].view(np.uint8).reshape(-1, size)
