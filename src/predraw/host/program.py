"""A preamble as scalar primitives on numbered registers. Its C and NumPy versions are both made from this."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from predraw.semantics.scalars import Scalar
from predraw.support.graphs import reachable

UNIFORMS = 0
PUSH = 1
"""The memories that are the outputs."""
NOTHING = -1
"""In place of a register or a memory, where there is none."""


class Memory(NamedTuple):
    """Bytes to load from. A load out of range gives zero, and a store out of range does nothing."""

    initial: bytes = b""
    input: int | None = None
    """The position among the manifest's inputs, for memory that is the application's."""
    access: Literal["direct", "element", "address", "rows"] = "direct"
    """How its bytes are found.

    - "element": the input is a resolver. A load has a second operand, of 64 bits: the index of a descriptor.
    - "address": the input is a resolver. A load's offset is a buffer address.
    - "rows": an output, never read, that follows the uniforms and starts as zeros. It has as many rows as the second
      32 bits of the input say.
    """
    stride: int = 0
    """The bytes in each of those rows."""


class Step(NamedTuple):
    """A primitive, or one of these four.

    - "load" reads `source`, a memory, at the offset in its operand.
    - "store" writes its second operand there, and has no result.
    - "size" is the number of bytes in `source`.
    - "specialize" is the manifest's specialization value number `source`, or by default its operand.
    """

    result: int
    primitive: str
    operands: tuple[int, ...]
    source: int = NOTHING


class Exit(NamedTuple):
    """A jump, taken if the register `condition` is true or is `NOTHING`."""

    condition: int
    target: int
    moves: list[tuple[int, int]]
    """The target's phis and their new values. All are read before any is written."""


class ScalarBlock(NamedTuple):
    """Steps, and then the first exit that applies. With none, the program ends."""

    steps: list[Step]
    exits: list[Exit]


class Program:
    """The blocks, from the entry on. It is a `Machine` that records what is asked of it."""

    def __init__(self, uniforms: bytes, push: bytes) -> None:
        self.widths: list[int] = []
        """The bits in each register."""
        self.constants: dict[int, int] = {}
        self.memories = [Memory(uniforms), Memory(push)]
        self.blocks: list[ScalarBlock] = []
        self._constant_registers: dict[tuple[int, int], int] = {}
        self._computed: dict[tuple[str, int, tuple[int, ...]], int] = {}

    def start_block(self) -> None:
        self.blocks.append(ScalarBlock([], []))
        self._computed = {}

    @property
    def rows(self) -> int | None:
        """The number of the memory that holds the rows, if there is one."""
        return next((number for number, memory in enumerate(self.memories) if memory.access == "rows"), None)

    def number_of(self, memory: Memory) -> int:
        """Add one of the application's memories, unless it is there already."""
        if memory not in self.memories:
            self.memories.append(memory)
        return self.memories.index(memory)

    def new_register(self, width: int) -> int:
        self.widths.append(width)
        return len(self.widths) - 1

    def add_step(self, primitive: str, width: int, operands: tuple[int, ...], source: int = NOTHING) -> int:
        register = self.new_register(width) if width else NOTHING
        self.blocks[-1].steps.append(Step(register, primitive, operands, source))
        return register

    def constant(self, bits: int, width: int) -> int:
        if (register := self._constant_registers.get((bits, width))) is None:
            register = self._constant_registers[bits, width] = self.new_register(width)
            self.constants[register] = bits
        return register

    def apply(self, primitive: str, width: int, operands: tuple[Scalar, ...]) -> int:
        key = (primitive, width, tuple([operand.handle for operand in operands]))
        if (register := self._computed.get(key)) is None:
            register = self._computed[key] = self.add_step(*key)
        return register

    def restrict(self, value: Scalar, is_defined: Callable[[], Scalar]) -> int:
        return value.handle

    def remove_unused(self) -> None:
        """Drop what neither an output nor a branch depends on. Expanding composites leaves much of that."""
        needs: dict[int, list[int]] = {}
        # A local memory stands in this graph as a negative number, so that stores to one that is never read go too.
        roots = [~memory for memory in (UNIFORMS, PUSH, self.rows) if memory is not None]
        for block in self.blocks:
            for step in block.steps:
                needed = needs.setdefault(_destination(step), [])
                needed += step.operands
                if step.primitive == "load":
                    needed.append(~step.source)
            for exit in block.exits:
                if exit.condition != NOTHING:
                    roots.append(exit.condition)
                for phi, value in exit.moves:
                    needs.setdefault(phi, []).append(value)
        used = reachable(roots, lambda register: needs.get(register, ()))
        for block in self.blocks:
            block.steps[:] = [step for step in block.steps if _destination(step) in used]
            for exit in block.exits:
                exit.moves[:] = [(phi, value) for phi, value in exit.moves if phi in used and phi != value]

    def shared_registers(self) -> list[int]:
        """The phis, and the results that are used outside their own block."""
        shared: set[int] = set()
        for block in self.blocks:
            used = {register for step in block.steps for register in step.operands}
            for exit in block.exits:
                used.add(exit.condition)
                used.update(value for _, value in exit.moves)
                shared.update(phi for phi, _ in exit.moves)
            shared |= used.difference(step.result for step in block.steps)
        return sorted(shared.difference(self.constants, [NOTHING]))


def _destination(step: Step) -> int:
    return ~step.source if step.primitive == "store" else step.result
