"""Values that change with the counters of short loops, and with nothing else that varies.

    for (int k = -7; k <= 7; k++) sum += tap(k) * exp(-k * k / u.width);        // before
    for (int k = -7; k <= 7; k++) sum += tap(k) * predraw_weights[trip];   // after

The preamble computes such a value for every trip. The loop stays as it is, so the driver still decides on unrolling.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from predraw.analysis.dominance import Dominance
from predraw.analysis.structure import Construct
from predraw.analysis.uniformity import INEXACT, UNIFORM, UNSAFE, Uniformity
from predraw.semantics import can_jump
from predraw.spirv import Builder, Instruction, Module, Op
from predraw.spirv.builder import add_phi

_MOST_ELEMENTS = 256
_MOST_STEPS = 96


class Axis(NamedTuple):
    counter: Instruction
    bits: tuple[int, ...]
    """Of the counter, in each trip in which the value is computed."""


class Series(NamedTuple):
    axes: tuple[Axis, ...]
    """Outer loops first."""
    steps: tuple[Instruction, ...]
    """What leads from the counters to the value, operands and guards first. All else that they need is per draw."""

    @property
    def length(self) -> int:
        return math.prod(len(axis.bits) for axis in self.axes)

    def trips(self) -> Iterator[dict[Instruction, int]]:
        """The counters' bits for each element."""
        counters = [axis.counter for axis in self.axes]
        return (dict(zip(counters, bits, strict=True)) for bits in product(*(axis.bits for axis in self.axes)))


class SeriesFinder:
    def __init__(self, uniformity: Uniformity) -> None:
        self._uniformity = uniformity
        self._found: dict[Instruction, Series | None] = {}
        self._trip_numbers: dict[Instruction, Instruction] = {}
        self._dominance: Dominance | None = None

    def of(self, value: Instruction) -> Series | None:
        """None for a value that is the same in every trip, or that depends on more than counters and uniforms."""
        if value not in self._found:
            self._found[value] = None if self._uniformity.is_per_draw(value) else self._find(value)
        return self._found[value]

    def index(self, builder: Builder, series: Series) -> Instruction:
        """The number of the element that belongs to the current trip."""
        index = self._trip_number(builder.module, series.axes[0].counter)
        for axis in series.axes[1:]:
            scaled = builder.binary(Op.IMul, index, len(axis.bits))
            index = builder.binary(Op.IAdd, scaled, self._trip_number(builder.module, axis.counter))
        return index

    def _find(self, value: Instruction) -> Series | None:
        uniformity = self._uniformity
        states, structure = uniformity.states, uniformity.structure
        steps: dict[Instruction, None] = {}
        loops: dict[Instruction, Construct] = {}
        pending = [value]
        while pending:
            top = pending[-1]
            if top.op == Op.Phi:
                if top.block.continue_target is None:
                    return None
                loops[pending.pop()] = structure.headed_by[top.block]
            elif len(steps) + len(pending) > _MOST_STEPS:
                return None
            elif missing := [
                arg
                for arg in uniformity.inputs(top)
                if not (arg in steps or arg in loops or uniformity.is_per_draw(arg))
            ]:
                pending.append(missing[0])
            else:
                steps[pending.pop()] = None
        # What depends on counters and constants alone is left to the driver, which folds it when it unrolls.
        if not any(states[arg] & UNIFORM for step in steps for arg in step.args if uniformity.is_per_draw(arg)):
            return None
        # The preamble may also run the loop, for a sum of these values, and must not round them another way there.
        has_sums = any(phi in states and phi not in loops for loop in loops.values() for phi in loop.header.phis())
        if has_sums and any(states[step] & INEXACT and can_jump(step) for step in steps):
            return None
        # A guard only speaks of its own trip, so it does not show that an earlier one left the loop.
        if any(states[step] & UNSAFE for step in steps) and any(
            len(loop.merge.predecessors) > 1 for loop in loops.values()
        ):
            return None
        axes = []
        for counter in sorted(loops, key=lambda phi: structure.index[phi.block]):
            if (axis := self._axis(counter, loops[counter], value)) is None:
                return None
            axes.append(axis)
        series = Series(tuple(axes), tuple(steps))
        return series if 1 < series.length <= _MOST_ELEMENTS else None

    def _axis(self, counter: Instruction, loop: Construct, value: Instruction) -> Axis | None:
        uniformity = self._uniformity
        count = uniformity.count(loop)
        if count is None or count.counter is not counter or count.specialized or count.bits is None:
            return None
        if not uniformity.structure.contains(loop, value.block):
            return None
        self._dominance = self._dominance or Dominance(uniformity.function)
        test = count.test
        is_on_way_out = value.block in test.args and value.block.successors == [loop.merge]
        is_after_test = (
            value.block is not test.block and not is_on_way_out and self._dominance.dominates(test.block, value.block)
        )
        # What comes before the test, or on the way out, also runs in the trip that leaves.
        return Axis(counter, count.bits[:-1] if is_after_test else count.bits)

    def _trip_number(self, module: Module, counter: Instruction) -> Instruction:
        if counter not in self._trip_numbers:
            header, order = counter.block, self._uniformity.structure.index
            number = self._trip_numbers[counter] = add_phi(header, module.int_type())
            following = Builder(module, header.head).binary(Op.IAdd, number, 1)
            number.set_incoming(
                (module.uint(0) if order[source] < order[header] else following, source)
                for _, source in counter.incoming()
            )
        return self._trip_numbers[counter]
