"""The control-flow graph of a function, and which registers are live in it."""

from collections.abc import Sequence
from itertools import pairwise

from predraw.amdgpu.functions import Function
from predraw.amdgpu.instructions import Instruction
from predraw.amdgpu.opcodes import Trait
from predraw.amdgpu.operands import EVERYTHING, EXEC, VECTORS

# Stands for all code that the graph does not show, as a successor or a predecessor.
OUTSIDE = -1


class Flow:
    """Edges between instructions, and the basic blocks that they form, keyed by their first index."""

    def __init__(self, function: Function) -> None:
        count = len(function.code)
        labels = {label.name: index for index, label in function.labels if index < count}
        self.successors: list[list[int]] = []
        self.predecessors: list[list[int]] = [[] for _ in range(count)]
        self.entries = {0, function.body, *function.side_entries} - {count}
        starts = {count, *self.entries}
        for index, instruction in enumerate(function.code):
            targets = [index + 1 if index + 1 < count else OUTSIDE]
            if instruction.traits:
                if Trait.NO_FALLTHROUGH in instruction.traits:
                    targets = [OUTSIDE] if Trait.ESCAPES in instruction.traits else []
                if Trait.BRANCH in instruction.traits:
                    targets.append(labels.get(instruction.operands[-1].text, OUTSIDE))
                if targets != [index + 1]:
                    starts.update([index + 1, *targets])
            self.successors.append(targets)
            for target in targets:
                if target != OUTSIDE:
                    self.predecessors[target].append(index)
        for index in function.side_entries - {count}:
            self.predecessors[index].append(OUTSIDE)
        self.blocks = {start: range(start, end) for start, end in pairwise(sorted(starts - {OUTSIDE}))}
        self._block_ending_at = {block[-1]: start for start, block in self.blocks.items()}

    def unused_results(self, code: Sequence[Instruction]) -> set[int]:
        """The instructions that write registers which nothing goes on to read.

        A vector write replaces only the active lanes, so it hides an earlier value only while `exec` stays the same.
        Two sets therefore flow backwards: `live`, and `read`, the registers that any later instruction reads at all.
        """
        on_entry = dict.fromkeys(self.blocks, (0, 0)) | {OUTSIDE: (EVERYTHING, EVERYTHING)}
        unused: set[int] = set()
        pending = dict.fromkeys(self.blocks)
        while pending:
            start, _ = pending.popitem()
            live = read = 0
            for successor in self.successors[self.blocks[start][-1]]:
                live, read = live | on_entry[successor][0], read | on_entry[successor][1]
            for index in reversed(self.blocks[start]):
                instruction = code[index]
                if instruction.writes & live:
                    unused.discard(index)
                else:
                    unused.add(index)
                live = live & ~instruction.kills | instruction.reads
                read |= instruction.reads
                if instruction.writes & EXEC:
                    live |= read & VECTORS
            if (live, read) != on_entry[start]:
                on_entry[start] = live, read
                for predecessor in self.predecessors[start]:
                    if predecessor != OUTSIDE:
                        pending[self._block_ending_at[predecessor]] = None
        return unused
