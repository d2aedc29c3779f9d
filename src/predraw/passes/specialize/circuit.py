"""A function as a graph of scalar operations, on which many sets of known words are priced at once.

All the sets agree on what each word holds, and differ only in which words they know. So a node has one value, and an
integer with a bit for each set says where that value is known. One sweep forwards folds, and one backwards finds what
is still needed. This decides what is worth doing and what a test reads, but never a result.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from predraw.passes.specialize.memory import Location
from predraw.semantics.constant_machine import UNDEFINED, ConstantMachine
from predraw.semantics.scalars import Scalar
from predraw.spirv import NO_BLOCK, Block, Instruction, bits_to_float, float_to_bits

VARYING = 0
"""The node that is never known. Any node that must never fold has it as an operand."""

Shortcut = tuple[int, int]
"""Where the first node is known, an operation costs nothing and equals the second."""

_MACHINE = ConstantMachine()
_INEXACT: dict[str, Callable[..., float]] = {"fdiv": operator.truediv} | {
    name: getattr(math, name) for name in ("sqrt", "sin", "cos", "pow", "exp", "log", "exp2", "log2")
}


class Reach(NamedTuple):
    """An instruction is sure to run where all these nodes are known, and the conditions are true."""

    conditions: tuple[int, ...]
    premises: tuple[int, ...] = ()


class Circuit:
    """It is also a `Machine`, so the formulas of `semantics` build it."""

    def __init__(self) -> None:
        self.values: list[int | None] = [None]
        """The bits with every word known. `UNDEFINED` for a constant that we cannot compute, and None if it varies."""
        self.operands: list[tuple[int, ...]] = [()]
        self.prices: list[float] = [0.0]
        self.is_uniform: list[bool] = [False]
        self.origins: list[Instruction] = [NO_BLOCK]
        self.shortcuts: dict[int, Sequence[Shortcut]] = {}
        self.words: dict[Location, int] = {}
        self.roots: list[int] = []
        self.reach: dict[Block, Reach] = {}
        self.final_reads: list[tuple[Location, Reach]] = []
        """The loads from the arrays that end buffers."""
        self.origin: Instruction = NO_BLOCK
        """The instruction that new nodes stand for."""
        self._literals: dict[int, int] = {}

    def add(
        self, operands: tuple[int, ...], value: int | None = None, shortcuts: Sequence[Shortcut] = (), price: float = 0
    ) -> int:
        node = len(self.values)
        if shortcuts:
            self.shortcuts[node] = shortcuts
            if value is None or value == UNDEFINED:
                results = (self.values[result] for _, result in shortcuts)
                value = next((result for result in results if result is not None), value)
        self.values.append(value)
        self.operands.append(operands)
        self.prices.append(price)
        self.is_uniform.append(all(map(self.is_uniform.__getitem__, operands)))
        self.origins.append(self.origin)
        return node

    def word(self, location: Location, bits: int) -> int:
        if location not in self.words:
            self.words[location] = self.add((), bits)
        return self.words[location]

    def is_literal(self, node: int) -> bool:
        return self._literals.get(self.values[node] or 0) == node

    def constant(self, bits: int, width: int = 1) -> int:
        if bits not in self._literals:
            self._literals[bits] = self.add((), bits)
        return self._literals[bits]

    def restrict(self, value: Scalar, is_defined: Callable[[], Scalar]) -> int:
        return value.handle

    def apply(self, primitive: str, width: int, operands: tuple[Scalar, ...]) -> int:
        nodes = tuple([operand.handle for operand in operands])
        values = [self.values[node] for node in nodes]
        value = None
        if None not in values:
            known = [Scalar(_MACHINE, bits or 0, one.width) for bits, one in zip(values, operands, strict=True)]
            value = _estimate(primitive, width, tuple(known))
            if all(map(self.is_literal, nodes)):
                return self.constant(value)
        shortcuts = self._shortcuts(primitive, width, nodes, values)
        for condition, result in shortcuts:
            if self.is_literal(condition):
                return result
        return self.add(nodes, value, shortcuts)

    def _shortcuts(
        self, primitive: str, width: int, nodes: tuple[int, ...], values: list[int | None]
    ) -> list[Shortcut]:
        if primitive == "select":
            found = [] if values[0] in (None, UNDEFINED) else [(nodes[0], nodes[1 if values[0] else 2])]
            if values[1] == values[2] and values[1] not in (None, UNDEFINED):
                found.append((self.add(nodes[1:], 0), nodes[1]))
            return found
        absorbing, neutral, sides = _identities(primitive, width)
        found = [(nodes[side], nodes[side]) for side in sides if values[side] in absorbing]
        found += [(nodes[side], nodes[1 - side]) for side in sides if values[side] in neutral]
        if primitive in ("fdiv", "udiv", "urem", "shl", "shr") and values[0] == 0:
            found.append((nodes[0], nodes[0]))
        if (primitive, values[-1]) in (("urem", 1), ("ult", 0)):
            found.append((nodes[1], self.constant(0)))
        return found

    def known(self, sets: Sequence[Collection[Location]]) -> list[int]:
        """For each node, a bit for each set of known words that it follows from."""
        every = (1 << len(sets)) - 1
        operands, shortcuts = self.operands, self.shortcuts
        known, inputs = [0] * len(operands), dict.fromkeys(self.words.values(), 0)
        for position, words in enumerate(sets):
            for word in words:
                inputs[self.words[word]] |= 1 << position
        for node, value in enumerate(self.values):
            if value is not None:
                mask = inputs.get(node, every)
                for operand in operands[node]:
                    mask &= known[operand]
                for condition, result in shortcuts.get(node, ()):
                    mask |= known[condition] & known[result]
                known[node] = mask
        return known

    def working(self, sets: Sequence[Collection[Location]]) -> list[int]:
        """For each node, a bit for each set of known words with which the device still has to compute it."""
        every = (1 << len(sets)) - 1
        operands, shortcuts, known = self.operands, self.shortcuts, self.known(sets)
        needed, visited, working = [0] * len(known), list(known), [0] * len(known)
        for root in self.roots:
            needed[root] = every
        is_done = False
        # A loop's phi needs a later node, which takes another sweep.
        while not is_done:
            is_done = True
            for node in range(len(known) - 1, 0, -1):
                if mask := needed[node] & ~visited[node]:
                    visited[node] |= mask
                    for condition, result in shortcuts.get(node, ()):
                        needed[result] |= mask & known[condition]
                        mask &= ~known[condition]
                    working[node] |= mask
                    for operand in operands[node]:
                        needed[operand] |= mask
                        is_done = is_done and operand < node
        return working

    def costs(self, sets: Sequence[Collection[Location]]) -> list[float]:
        """The price of one invocation, with each set of words known."""
        by_mask: defaultdict[int, float] = defaultdict(float)
        for mask, price in zip(self.working(sets), self.prices, strict=True):
            by_mask[mask] += price
        costs = [0.0] * len(sets)
        for mask, price in by_mask.items():
            for position, digit in enumerate(reversed(f"{mask:b}") if price else ()):
                if digit == "1":
                    costs[position] += price
        return costs


def _estimate(primitive: str, width: int, operands: tuple[Scalar, ...]) -> int:
    """A driver folds more than we may, since we do not know how it rounds."""
    try:
        if primitive not in _INEXACT or any(operand.handle == UNDEFINED for operand in operands):
            return _MACHINE.apply(primitive, width, operands)
        numbers = (bits_to_float(operand.handle, operand.width) for operand in operands)
        return float_to_bits(_INEXACT[primitive](*numbers), width)
    except (KeyError, ValueError, ArithmeticError):
        return UNDEFINED


def _identities(primitive: str, width: int) -> tuple[tuple[int, ...], tuple[int, ...], tuple[int, ...]]:
    """The operands that are the result, those that leave the other as the result, and the sides that they may be on."""
    if primitive in ("fmul", "fadd", "fsub", "fdiv", "pow"):
        zeros, one = (0, 1 << width - 1), (float_to_bits(1, width),)
        return (
            zeros if primitive == "fmul" else (),
            zeros if primitive in ("fadd", "fsub") else one,
            (0, 1) if primitive in ("fmul", "fadd") else (1,),
        )
    ones = (1 << width) - 1
    if both := {"mul": ((0,), (1,)), "and": ((0,), (ones,)), "or": ((ones,), (0,)), "add": ((), (0,))}.get(primitive):
        return *both, (0, 1)
    neutral = {"sub": 0, "xor": 0, "shl": 0, "shr": 0, "udiv": 1}.get(primitive)
    return ((), (), ()) if neutral is None else ((), (neutral,), (1,))
