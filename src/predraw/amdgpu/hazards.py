"""Decides where an instruction can be deleted or changed without upsetting the timing of others.

The hardware leaves some dependencies to the compiler, which counts any instruction between the two ends as padding.
The rules are many, some are undocumented, and LLVM and Mesa's ACO each know some that the other does not. So nothing
here looks for a hazard. It lists the *quiet* kinds of instruction, which no rule is known to set apart by more than one
place, and a move goes only if all that lies within the longest rule's reach is quiet.
"""

import functools
import re
from itertools import filterfalse

from predraw.amdgpu.flow import OUTSIDE, Flow
from predraw.amdgpu.functions import Function
from predraw.amdgpu.gpus import Gpu
from predraw.amdgpu.instructions import DELETED, Instruction
from predraw.amdgpu.opcodes import Trait, Unit
from predraw.amdgpu.operands import EXEC, SCALARS, SGPRS

# The longest rules, in instructions. From GFX10 on, many count only the vector ones.
_REACH = 5
_REACH_OF_MATRIX = 20
_REACH_OF_DELAY = 8
_REACH_IN_VECTORS = 16
_REACH_IN_SCALARS = 11
_CLAUSE_SPAN = 64
_SEARCH_LIMIT = 256
_EVEN_SGPRS = SGPRS // 3
_MEMORY = (Unit.SMEM, Unit.VMEM, Unit.LDS)
_QUIET = re.compile(
    r"v_(pk_)?(mov|add3?|sub|subrev|mul|fma|fmac|mac|mad|min3?|max3?|med3|and|or3?|xor|not|pack|perm|bfe|bfi|bfrev)_\w+"
    r"|v_(pk_)?(lshl|lshlrev|lshrrev|ashrrev)_\w+|v_cvt_[fiu](16|32)_[fiu](16|32)"
    r"|s_(mov|movk|brev|add|addk|addc|sub|subb|mul|mulk|min|max|and|or|xor|not|lshl|lshr|ashr|bfe|cselect|cmpk?)_\w+"
    r"|(global|flat|scratch|buffer|s|s_buffer)_load_\w+|ds_(read|write|load|store)2?_[biu]\d+"
    # A wider store goes on reading its data after it has issued.
    r"|(global|flat|scratch|buffer)_store_(byte|short|dword(x2)?|b(8|16|32|64))"
    r"|s_(waitcnt(_[a-z]+cnt)?|wait_\w+cnt|branch|cbranch_\w+|endpgm|setprio)"
)


class Timing:
    """Answers for one function as it now stands, so that two deletions never count on each other."""

    def __init__(self, function: Function, flow: Flow, gpu: Gpu, wave32: bool) -> None:
        self._code, self._flow, self._gpu = function.code, flow, gpu
        self._has_matrix = any(Trait.MATRIX in other.traits for other in function.code)
        self._needs_scalar_reads = needs_scalar_reads(function, gpu, wave32)
        self._in_clause = {
            index + 1 + offset
            for index, other in enumerate(function.code)
            if other.name == "s_clause"
            for offset in range(_clause_length(other))
        }

    def reason_to_keep(self, index: int) -> str | None:
        """Why the move at `index` must stay, if it must."""
        move, edges = self._code[index], (self._flow.predecessors, self._flow.successors)
        if index in self._in_clause:
            return "s_clause counts it"
        if move.unit is Unit.VALU and self._needs_scalar_reads:
            return "its operand may end a hazard on a lane mask"
        if self._gpu.generation == 12 and move.unit is Unit.SALU and move.reads:
            return "reading a scalar register also waits for the vector unit's writes to all others"
        if self._gpu.generation == 9:
            before = self._nearby(index, edges[0], _REACH_OF_MATRIX if self._has_matrix else _REACH)
            after = self._nearby(index, edges[1], _REACH)
        elif move.unit is Unit.VALU:
            before, after = (self._nearby(index, way, _REACH_IN_VECTORS, Unit.VALU) for way in edges)
        else:
            before, after = (self._nearby(index, way, _REACH_OF_DELAY) for way in edges)
        if before is None or after is None:
            return "the code around it cannot all be seen"
        if other := next(filterfalse(_is_quiet, before + after), None):
            return f"it may be a wait state for `{other}`"
        if self._may_end_long_hazard(index):
            return "it may end a hazard that only an instruction of its kind can"
        firsts, seconds = (self._nearby(index, way, 1) or () for way in edges)
        if any(_must_stay_apart(first, second, self._gpu) for first in firsts for second in seconds):
            return "it may be a wait state between its neighbours"
        return None

    def _may_end_long_hazard(self, index: int) -> bool:
        """On two generations, a kind that is quiet elsewhere starts one."""
        unit = self._code[index].unit
        if self._gpu.address_overwrite_hazards:
            before = self._nearby(index, self._flow.predecessors, 1, unit)
            return before is None or any(other.unit in _MEMORY for other in before)
        if self._gpu.generation == 12 and unit is Unit.SALU and (pairs := self._pairs_read_by_valus):
            before = self._nearby(index, self._flow.predecessors, _REACH_IN_SCALARS, unit)
            return before is None or any(other.unit is unit and other.writes & pairs for other in before)
        return False

    @functools.cached_property
    def _pairs_read_by_valus(self) -> int:
        reads = (other.reads for other in self._code if other.unit is Unit.VALU)
        read = functools.reduce(int.__or__, reads, 0) & SCALARS
        return read | (read & _EVEN_SGPRS) << 1 | (read >> 1) & _EVEN_SGPRS

    def _nearby(
        self, index: int, edges: list[list[int]], reach: int, unit: Unit | None = None
    ) -> list[Instruction] | None:
        """Those with fewer than `reach` others (of `unit`) in between, on any path. None if some cannot be seen."""
        distances: dict[int, int] = {}
        pending = [(neighbour, 0) for neighbour in edges[index]]
        while pending:
            at, distance = pending.pop()
            if distance >= distances.get(at, reach):
                continue
            if at == OUTSIDE or len(distances) > _SEARCH_LIMIT:
                return None
            distances[at] = distance
            # On the way round a loop, the move itself is gone too.
            distance += at != index and self._code[at] is not DELETED and unit in (None, self._code[at].unit)
            pending += [(neighbour, distance) for neighbour in edges[at]]
        return [self._code[at] for at in distances if at != index and self._code[at] is not DELETED]


def _is_quiet(instruction: Instruction) -> bool:
    may_write = SGPRS if instruction.unit in (Unit.SALU, Unit.SMEM) else ~SCALARS
    return (
        instruction.is_plain
        and not instruction.writes & ~may_write
        and not instruction.traits & ~(Trait.BRANCH | Trait.NO_FALLTHROUGH)
        and _QUIET.fullmatch(instruction.name) is not None
    )


def _must_stay_apart(first: Instruction, second: Instruction, gpu: Gpu) -> bool:
    """Neighbouring memory instructions form a clause, which a page fault replays as a whole."""
    return (first.unit in _MEMORY and second.unit in _MEMORY) or may_use_too_soon(first, second, gpu)


def may_use_too_soon(first: Instruction, second: Instruction, gpu: Gpu) -> bool:
    """Whether `second` may have to wait for `first`, depending on the `op_sel` bits of that."""
    is_dependent = second.unit is Unit.VALU and first.writes & (second.reads | second.writes)
    return gpu.result_delay and first.unit is Unit.VALU and (second.unit is Unit.UNKNOWN or bool(is_dependent))


def has_forwarding_hazard(function: Function, gpu: Gpu, wave32: bool) -> bool:
    """Whether results made on the two sides of a change of `exec` may meet too soon in one instruction."""
    return gpu.generation == 11 and not wave32 and any(other.writes & EXEC for other in function.code)


def needs_scalar_reads(function: Function, gpu: Gpu, wave32: bool) -> bool:
    """Whether vector instructions must go on reading their literals and scalar registers.

    On GFX11 with 64 lanes, writing a register that was read as a lane mask needs a wait, however much later. Compilers
    leave that out when such a read lies between the two.
    """
    return gpu.generation == 11 and not wave32 and any(map(_may_read_wide_mask, function.code))


def _may_read_wide_mask(instruction: Instruction) -> bool:
    if Trait.READS_MASK not in instruction.traits:
        # A macro has no name.
        return instruction.unit is Unit.UNKNOWN and not instruction.name
    names_mask = len(instruction.operands) > 3 and "div_fmas" not in instruction.name
    return not names_mask or (instruction.operands[-1].registers or 0).bit_count() != 1


def _clause_length(clause: Instruction) -> int:
    number = clause.operands[0].integer if clause.operands else None
    return _CLAUSE_SPAN if number is None else number % _CLAUSE_SPAN + 1
