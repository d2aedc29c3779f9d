"""Decides whether an instruction that computes nothing useful is still needed for timing.

The hardware leaves some dependencies to the compiler, which counts any instruction that happens to lie between the two
ends as padding. The rules here are a coarse superset of those in LLVM's hazard recognizer: they may keep a move that
could go, and that costs only its bytes.
"""

import functools
import re
from collections.abc import Callable

from predraw.amdgpu.flow import OUTSIDE, Flow
from predraw.amdgpu.functions import Function
from predraw.amdgpu.gpus import Gpu
from predraw.amdgpu.instructions import DELETED, Instruction
from predraw.amdgpu.opcodes import Trait, Unit
from predraw.amdgpu.operands import EVERYTHING, EXEC, M0, SCALARS, SGPRS, VECTORS

_MATRIX_WAIT_STATES = 20
_OTHER_WAIT_STATES = 5
# GFX11's forwarding hazards end after this many vector instructions, and `s_delay_alu` counts back at most four.
_FORWARDING_VALUS = 8
_DELAY_VALUS = 4
_DELAY_SPAN = 7
# Some LLVM versions take this many scalar instructions to end GFX12's hazard on a rewritten scalar register.
_REWRITE_SALUS = 11
_CLAUSE_SPAN = 64
# A search that meets this many instructions gives up, and the answer is "needed".
_SEARCH_LIMIT = 256
_MASK_SEARCH_LIMIT = 16
_MODE_CHANGES = ("s_setreg", "s_denorm_mode", "s_round_mode")
_EVEN_SGPRS = SGPRS // 3

Nearby = list[tuple[Instruction, int]]


class _UnseenCodeError(Exception):
    """A search ran into code that it cannot see."""


class Timing:
    """Answers for one function as it now stands, so that two deletions never count on each other."""

    def __init__(self, function: Function, flow: Flow, gpu: Gpu, wave32: bool) -> None:
        self._code, self._flow, self._gpu = function.code, flow, gpu
        self._lane_mask = LaneMaskHazard(function, gpu, wave32)
        has_matrix = gpu.generation == 9 and any(Trait.MATRIX in other.traits for other in function.code)
        self._window = _MATRIX_WAIT_STATES if has_matrix else _OTHER_WAIT_STATES
        self._forwards_by_halves = has_forwarding_hazard(function, gpu, wave32)
        self._has_slow_paths = any(map(_has_slow_path, function.code))
        self._has_delays = any(other.name == "s_delay_alu" for other in function.code)
        self._counts_valus = any(map(_waits_by_counting_valus, function.code))
        self._in_clause = {
            index + 1 + offset
            for index, other in enumerate(function.code)
            if other.name == "s_clause"
            for offset in range(_immediate(other, _CLAUSE_SPAN - 1) % _CLAUSE_SPAN + 1)
        }

    def reason_to_keep(self, index: int) -> str | None:
        """Why the move at `index` must stay, if it must."""
        try:
            if index in self._in_clause:
                return "s_clause counts it"
            if self._has_delays and self._counted_by_delay(index):
                return "s_delay_alu counts it"
            separates = self._separates_vector if self._code[index].unit is Unit.VALU else self._separates_scalar
            if self._is_wait_state(index) or (self._gpu.generation >= 10 and separates(index)):
                return "it may be a hazard's wait state"
        except _UnseenCodeError:
            return "the code around it cannot all be seen"
        return None

    def _is_wait_state(self, index: int) -> bool:
        before = self._nearby(index, self._flow.predecessors, self._window, _wait_states)
        slacks = [self._most_wait_states_after(first) - lead for first, lead in before]
        after = self._nearby(index, self._flow.successors, max(slacks, default=0), _wait_states)
        return any(
            lag < slack and lead + lag < _wait_states_needed(first, second, self._gpu)
            for (first, lead), slack in zip(before, slacks, strict=True)
            if slack > 0
            for second, lag in after
        )

    def _most_wait_states_after(self, first: Instruction) -> int:
        """A bound on `_wait_states_needed`, which spares most pairs that slower test."""
        if first.unit is not Unit.VALU:
            return 1 if first.unit is Unit.SALU else 3
        if not self._has_slow_paths and not first.writes & SCALARS:
            return 1
        return _MATRIX_WAIT_STATES if Trait.MATRIX in first.traits else _OTHER_WAIT_STATES

    def _counted_by_delay(self, index: int) -> bool:
        before = self._nearby(index, self._flow.predecessors, _DELAY_SPAN, lambda _: 1)
        if any(other.name == "s_delay_alu" and lead < _delay_span(other) for other, lead in before):
            return True
        is_vector = self._code[index].unit is Unit.VALU
        after = self._nearby(index, self._flow.successors, _DELAY_VALUS, _is_valu if is_vector else lambda _: 1)
        counter = "VALU_DEP" if is_vector else "SALU_CYCLE"
        delays = (other.code for other, _ in after if other.name == "s_delay_alu")
        return any(counter in delay or "(" not in delay for delay in delays)

    def _separates_vector(self, index: int) -> bool:
        """From GFX10 on, several hazards are ended by vector instructions, and by nothing else."""
        before = self._nearby(index, self._flow.predecessors, _FORWARDING_VALUS, _is_valu)
        if self._gpu.address_overwrite_hazards and any(
            lead == 0 and other.unit in (Unit.VMEM, Unit.LDS) for other, lead in before
        ):
            return True
        if self._counts_valus or self._lane_mask.may_end_at(index):
            return True
        # With 64 lanes, GFX11 forwards wrongly from results made shortly before and after a change of `exec`.
        if self._forwards_by_halves:
            after = self._nearby(index, self._flow.successors, _FORWARDING_VALUS, _is_valu)
            if any(other.writes & EXEC for other, _ in after):
                return True
        slow = Trait.MATRIX | Trait.TRANSCENDENTAL
        return any(other.traits & slow or other.writes & EXEC for other, _ in before)

    def _separates_scalar(self, index: int) -> bool:
        if self._gpu.address_overwrite_hazards:
            before = self._nearby(index, self._flow.predecessors, 1, _ends_scalar_load_hazard)
            return any(other.unit is Unit.SMEM for other, _ in before)
        if self._gpu.generation < 12:
            return False
        # A scalar instruction that reads a register also waits for the vector unit's writes to all others.
        if self._code[index].reads:
            return True
        if not self._pairs_read_by_valus:
            return False
        before = self._nearby(index, self._flow.predecessors, _REWRITE_SALUS, lambda other: other.unit is Unit.SALU)
        return any(other.unit is Unit.SALU and other.writes & self._pairs_read_by_valus for other, _ in before)

    @functools.cached_property
    def _pairs_read_by_valus(self) -> int:
        reads = (other.reads for other in self._code if other.unit is Unit.VALU)
        read = functools.reduce(int.__or__, reads, 0) & SCALARS
        return read | (read & _EVEN_SGPRS) << 1 | (read >> 1) & _EVEN_SGPRS

    def _nearby(self, index: int, edges: list[list[int]], reach: int, length: Callable[[Instruction], int]) -> Nearby:
        """The instructions less than `reach` away on any path, each with the least length of what lies between."""
        distances: dict[int, int] = {}
        pending = [(neighbour, 0) for neighbour in edges[index]]
        while pending:
            at, distance = pending.pop()
            if distance >= distances.get(at, reach):
                continue
            if at == OUTSIDE or len(distances) > _SEARCH_LIMIT or self._code[at].writes == EVERYTHING:
                raise _UnseenCodeError
            distances[at] = distance
            # On the way round a loop, the move itself is gone too.
            if at != index and self._code[at] is not DELETED:
                distance += length(self._code[at])
            pending += [(neighbour, distance) for neighbour in edges[at]]
        return [(self._code[at], distance) for at, distance in distances.items() if self._code[at] is not DELETED]


def has_forwarding_hazard(function: Function, gpu: Gpu, wave32: bool) -> bool:
    """Whether results made on the two sides of a change of `exec` may meet too soon in one instruction."""
    return gpu.generation == 11 and not wave32 and any(other.writes & EXEC for other in function.code)


class LaneMaskHazard:
    """On GFX11 with 64 lanes, writing a register that was just read as a lane mask needs a wait.

    LLVM 19 leaves the wait out when a vector instruction between the two reads a literal or a scalar register. This
    looks only at straight-line code, so it also serves functions with no flow graph.
    """

    def __init__(self, function: Function, gpu: Gpu, wave32: bool) -> None:
        self._code = function.code
        self._exists = gpu.generation == 11 and not wave32 and any(map(_may_read_wide_mask, function.code))
        self._joins = {index for index, _ in function.labels if index}

    def may_end_at(self, index: int) -> bool:
        """Whether the vector instruction at `index` must go on reading its scalar operand."""
        if not self._exists:
            return False
        for at in range(index - 1, max(-1, index - _MASK_SEARCH_LIMIT), -1):
            if at + 1 in self._joins or _may_read_wide_mask(self._code[at]):
                break
            if at == 0 or _reads_scalar(self._code[at]):
                return False
        for other in self._code[index + 1 : index + _MASK_SEARCH_LIMIT]:
            if other.name == "s_endpgm" or _reads_scalar(other):
                return False
            if other.writes & SCALARS or Trait.BRANCH in other.traits or other.unit is Unit.UNKNOWN:
                break
        return True


def _may_read_wide_mask(instruction: Instruction) -> bool:
    if Trait.READS_MASK not in instruction.traits:
        # A macro has no name.
        return instruction.unit is Unit.UNKNOWN and not instruction.name
    names_mask = len(instruction.operands) > 3 and "div_fmas" not in instruction.name
    return not names_mask or (instruction.operands[-1].registers or 0).bit_count() != 1


def _reads_scalar(instruction: Instruction) -> bool:
    only_reads = instruction.reads & SGPRS and not instruction.writes & SCALARS
    return bool(only_reads) and instruction.unit is Unit.VALU and not instruction.traits


def _wait_states_needed(first: Instruction, second: Instruction, gpu: Gpu) -> int:
    touched = second.reads | second.writes
    if first.unit is Unit.VALU:
        is_matrix = Trait.MATRIX in first.traits
        if is_matrix and (first.reads | first.writes) & touched & VECTORS:
            return _MATRIX_WAIT_STATES
        # Many instructions read `exec` or `m0` without naming it.
        if first.writes & SCALARS & (touched | EXEC | M0):
            return _OTHER_WAIT_STATES
        if first.writes & touched and (_has_slow_path(first) or _has_slow_path(second)):
            return 4
        if is_matrix or first.name.startswith("v_accvgpr"):
            return 3
    elif first.name.startswith(_MODE_CHANGES) or (first.unit is Unit.VMEM and second.name == "s_denorm_mode"):
        return 3
    # A wide store goes on reading its data after it has issued.
    if (
        first.unit is Unit.VMEM
        and second.unit is Unit.VALU
        and first.reads & second.writes
        and "load" not in first.name
    ):
        return 2
    # Someone padded here, perhaps for a reason that is not listed.
    if first.writes & M0 or "s_nop" in (first.name, second.name):
        return 1
    if first.unit is second.unit is Unit.VALU:
        return int(gpu.result_delay and bool(first.writes & touched))
    # Neighbouring memory instructions form a clause, which a page fault replays as a whole.
    return int(first.unit is second.unit and first.unit in (Unit.SMEM, Unit.VMEM))


def _has_slow_path(instruction: Instruction) -> bool:
    return instruction.unit is Unit.VALU and (
        not instruction.is_plain
        or bool(instruction.traits & (Trait.MATRIX | Trait.CROSSES_LANES))
        or instruction.name.startswith(("v_dot", "v_accvgpr"))
    )


def _wait_states(instruction: Instruction) -> int:
    # Every GPU honours the low three bits of the count.
    return 1 + _immediate(instruction, 0) % 8 if instruction.name == "s_nop" else 1


def _is_valu(instruction: Instruction) -> bool:
    return instruction.unit is Unit.VALU and instruction.name != "v_nop"


def _ends_scalar_load_hazard(instruction: Instruction) -> bool:
    return instruction.unit is Unit.SALU or (instruction.name == "s_waitcnt" and "lgkmcnt(0)" in instruction.code)


def _immediate(instruction: Instruction, default: int) -> int:
    number = instruction.operands[0].integer if instruction.operands else None
    return default if number is None else number


def _delay_span(delay: Instruction) -> int:
    """How many of the following instructions an `s_delay_alu` refers to or skips."""
    if skip := re.search(r"SKIP_(\d)", delay.code):
        return int(skip[1]) + 2
    return _DELAY_SPAN if "(" not in delay.code else 2 if "NEXT" in delay.code else 1


def _waits_by_counting_valus(instruction: Instruction) -> bool:
    """Whether this lets some, but not all, vector instructions stay in flight."""
    if instruction.name not in ("s_waitcnt_depctr", "s_wait_alu"):
        return False
    if "depctr_" in instruction.code.lower().replace("s_waitcnt_depctr", ""):
        return re.search(r"va_vdst\((?!0\)|15\))", instruction.code) is not None
    return _immediate(instruction, 1 << 12) >> 12 & 15 not in (0, 15)
