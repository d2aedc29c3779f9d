"""Deletes the moves that folding left without a use."""

from collections.abc import Sequence

from predraw.amdgpu.context import Context
from predraw.amdgpu.flow import Flow
from predraw.amdgpu.functions import Edit, Function
from predraw.amdgpu.hazards import Timing
from predraw.amdgpu.instructions import Instruction
from predraw.amdgpu.values import is_move, move_bytes

# Each round frees the moves that fed the last round's. Compilers copy a constant once or twice.
_ROUNDS = 4
_NOP_BYTES = 4


def delete_dead_moves(function: Function, original: Sequence[Instruction], flow: Flow, context: Context) -> None:
    """`original` is the code before folding. A move that was already dead there has some other purpose, and stays."""
    timing = Timing(function, flow, context.gpu, context.wave32)
    settled = flow.unused_results(original)
    for _ in range(_ROUNDS):
        dead = flow.unused_results(function.code) - settled
        settled |= dead
        freed = 0
        for index in sorted(dead):
            move, place = function.code[index], function.places[index]
            if not is_move(move):
                continue
            is_pinned = index in function.pinned
            if reason := "an address depends on it" if is_pinned else timing.reason_to_keep(index):
                # On GFX9 every rule counts instructions of any kind, so a shorter one does as well.
                if context.gpu.generation == 9 and not is_pinned and (saved := move_bytes(move) - _NOP_BYTES):
                    function.rewrite(index, [Edit(0, move.spans[-1][1], "s_nop 0")])
                    context.explain(place, f"left `s_nop 0` for the unused `{move}`: {reason}", saved)
                else:
                    context.explain(place, f"kept the unused `{move}`: {reason}")
                continue
            function.delete(index)
            freed |= move.reads
            context.deleted += 1
            context.explain(place, f"deleted `{move}`", move_bytes(move))
        if not freed:
            return
