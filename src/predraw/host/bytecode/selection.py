"""Chooses the bytecode's operations for the steps of a block."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from predraw.host.bytecode.formulas import FORMULAS, Formula
from predraw.host.bytecode.operations import Access, Action, Arithmetic
from predraw.host.program import NOTHING, Program, ScalarBlock, Step

_MAX_WORD = 0xFFFFFFFF


class Word(NamedTuple):
    """An operand that is itself, where any other is a register."""

    value: int


class Place(NamedTuple):
    """Where a memory of the preamble's own lies."""

    start: int
    size: int
    is_table: bool
    """It is never written, so it stays in the program and is not in the frame."""


class Item(NamedTuple):
    """One application of an operation. Neighbours with one action and the same immediates become one instruction."""

    action: Action
    immediates: tuple[int, ...]
    operands: tuple[int | Word, ...]
    result: int = NOTHING
    memory: int = NOTHING
    """The one that it reads or writes, if that may change."""


def is_narrowing(program: Program, step: Step) -> bool:
    """Such a step takes no instruction, since the low bytes of its operand are its result."""
    return step.primitive == "uresize" and program.widths[step.result] <= program.widths[step.operands[0]]


class Selector:
    def __init__(self, program: Program, places: Mapping[int, Place]) -> None:
        self._program, self._places = program, places
        self._uses = Counter(register for block in program.blocks for register in _registers_read(block))
        self._zero = program.constant(0, 64)
        self._steps: dict[int, Step] = {}

    def select(self, block: ScalarBlock) -> list[Item]:
        """In the order of the steps. It goes backwards, so that a step which an item takes in is then left out."""
        self._steps = {step.result: step for step in block.steps}
        items = []
        for step in reversed(block.steps):
            if step.result != NOTHING and not self._uses[step.result]:
                self._uses.subtract(step.operands)
            elif not is_narrowing(self._program, step):
                item = self._arithmetic(step) if step.source == NOTHING else self._access(step)
                self._uses.subtract(step.operands)
                self._uses.update(operand for operand in item.operands if isinstance(operand, int))
                items.append(item)
        return items[::-1]

    def _arithmetic(self, step: Step) -> Item:
        for formula in FORMULAS:
            if formula.root.primitive == step.primitive and (operands := self._match(formula, step)):
                return Item(Arithmetic(formula.name, formula.width, formula.operand_widths), (), operands, step.result)
        width, *widths = (self._program.widths[register] for register in (step.result, *step.operands))
        if step.primitive in ("shl", "shr"):
            # The amount counts modulo the width, so its lowest byte says all.
            widths[1] = 8
        return Item(Arithmetic(step.primitive, width, tuple(widths)), (), step.operands, step.result)

    def _match(self, formula: Formula, root: Step) -> tuple[int, ...] | None:
        """The formula's operands, if it fits and little of what it computes on the way must be computed apart too."""
        program, pattern = self._program, formula.program
        found: dict[int, int] = {}
        pending = [(formula.root.result, root.result)]
        while pending:
            wanted, register = pending.pop()
            if wanted in found:
                fits = found[wanted] == register
            elif wanted in formula.steps:
                model, step = formula.steps[wanted], self._steps.get(register)
                if step is None or step.primitive != model.primitive:
                    return None
                pending += zip(model.operands, step.operands, strict=True)
                fits = True
            else:
                fits = wanted not in pattern.constants or pattern.constants[wanted] == program.constants.get(register)
            if not fits or pattern.widths[wanted] != program.widths[register]:
                return None
            found[wanted] = register
        inner = {found[wanted] for wanted in formula.steps if wanted in found}
        uses = Counter(operand for register in inner for operand in self._steps[register].operands)
        needed_apart = sum(self._uses[register] > uses[register] for register in inner - {root.result})
        operands = tuple(found[wanted] for wanted in range(len(formula.operand_widths)))
        return operands if needed_apart <= len(inner) // 4 else None

    def _access(self, step: Step) -> Item:
        program = self._program
        if step.primitive == "specialize":
            return Item(Access("specialize", 64), (), (Word(step.source), *step.operands), step.result)
        memory, place = program.memories[step.source], self._places.get(step.source)
        inputs = () if memory.input is None else (memory.input,)
        if step.primitive == "size":
            return Item(Access("size", 64), inputs, (), step.result)
        base, distance = self._split_offset(step.operands[0])
        operands: tuple[int | Word, ...] = (base, Word(distance), *step.operands[1:])
        if step.primitive == "store":
            width = program.widths[step.operands[1]]
            if place is None:
                return Item(Access("store_row", width), (), operands, memory=step.source)
            if base == self._zero and distance + width // 8 <= place.size:
                moved = (Word(place.start + distance), step.operands[1])
                return Item(Access("move", width), (), moved, memory=step.source)
            return Item(Access("store_frame", width), place[:2], operands, memory=step.source)
        width = program.widths[step.result]
        if place and place.is_table:
            return Item(Access("load_table", width), place[:2], operands, step.result)
        if place:
            return Item(Access("load_frame", width), place[:2], operands, step.result, step.source)
        if memory.access == "direct" and base == self._zero:
            return Item(Access("input", width), inputs, (Word(distance),), step.result)
        kind = "input" if memory.access == "direct" else memory.access
        return Item(Access(f"load_{kind}", width), inputs, operands, step.result)

    def _split_offset(self, offset: int) -> tuple[int, int]:
        """A register and a word that add up to it."""
        constants = self._program.constants
        if constants.get(offset, _MAX_WORD + 1) <= _MAX_WORD:
            return self._zero, constants[offset]
        step = self._steps.get(offset)
        if step and step.primitive == "add" and constants.get(step.operands[1], _MAX_WORD + 1) <= _MAX_WORD:
            return step.operands[0], constants[step.operands[1]]
        return offset, 0


def _registers_read(block: ScalarBlock) -> list[int]:
    registers = [register for step in block.steps for register in step.operands]
    for exit in block.exits:
        registers += [exit.condition, *(value for _, value in exit.moves)]
    return registers
