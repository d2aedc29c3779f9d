"""Decides, by the target's prices, whether each table is packed, moved to the buffer, merged or left alone."""

import functools
import math
from typing import NamedTuple

from predraw.analysis.precision import has_float_controls, invariant_outputs
from predraw.analysis.structure import Structure
from predraw.analysis.unrolling import Unrolling
from predraw.passes.context import Context
from predraw.passes.tables.baseline import Baseline, baseline_of
from predraw.passes.tables.buffer import STORAGE_LIMIT, TableBuffer
from predraw.passes.tables.codings import Column
from predraw.passes.tables.data import Axis
from predraw.passes.tables.finding import Lookup, Table
from predraw.passes.tables.formula import Formula, Prices, steps_of
from predraw.passes.tables.packing import Packed, Packer
from predraw.passes.tables.ranges import Ranges
from predraw.passes.tables.records import Records, layouts_of, word_number
from predraw.passes.tables.staging import is_staging
from predraw.spirv import Block, Instruction, Op

_PRICE_PER_BYTE = 1 / 4096
"""A judgement, not a measurement: one more operation for each read is worth it if it frees 4 KiB of cache."""
_PRICE_PER_BYTE_FOR_SIZE = 1 / 32
_LOAD_AVERSION = 2
"""Also a judgement: compilers' statistics leave out cache misses, so packing wins unless it costs twice a load."""


class Plan(NamedTuple):
    """How some lookups with the same axes will be done."""

    lookups: list[Lookup]
    price: float
    packed: dict[Lookup, dict[Column, Packed]]
    records: Records | None = None


class Choice(NamedTuple):
    table: Table
    lookups: list[Lookup]
    """Those that will still have a variable index after the driver has unrolled and specialized."""
    baseline: Baseline
    plans: list[Plan]
    """Empty if the table cannot be packed or moved."""
    pays: bool

    @property
    def price(self) -> float:
        return sum(plan.price for plan in self.plans)


class Chooser:
    def __init__(self, context: Context, tables: list[Table], position: set[Instruction]) -> None:
        module, settings = context.module, context.settings
        self.is_forced = "tables" in settings.forced
        self.costs = settings.target.tables
        self.prices = Prices(settings.target, settings.prefer, context.languages())
        self._driver_prices = Prices(settings.target, settings.prefer)
        self.prefers_size = settings.prefer == "size"
        loads = {read.load for table in tables for lookup in table.lookups for read in lookup.reads}
        self.unrolling = functools.cache(lambda function: Unrolling(Structure(function), settings.target, loads))
        self._ranges = Ranges(module)
        # Decoding is exact, but these modules ask for no new float operation at all.
        invariant = invariant_outputs(module, settings.is_on("invariant_position"))
        is_strict = has_float_controls(module) or bool(invariant) or not position.isdisjoint(loads)
        self.packer = Packer(self.prices, float_arithmetic=not is_strict)

    def frequency(self, block: Block) -> float:
        return 1 if self.prefers_size else self.unrolling(block.function).frequency(block)

    def choose(self, table: Table, buffer: TableBuffer | None) -> Choice:
        lookups = [lookup for lookup in table.lookups if self.is_forced or not self._will_fold(lookup)]
        baseline = baseline_of(table, lookups, self._driver_prices, self.frequency)
        if not self.is_forced and (baseline.is_packed or table.data.size <= self.costs.move_above):
            buffer = None
        margin = self.costs.margin * sum(self.frequency(lookup.anchor.block) for lookup in lookups)
        affordable = math.inf if self.is_forced else baseline.price - margin
        groups: dict[tuple[Axis, ...], list[Lookup]] = {}
        for lookup in lookups:
            groups.setdefault(lookup.axes, []).append(lookup)
        plans = []
        room = buffer.room if buffer else STORAGE_LIMIT
        for group in groups.values():
            plan = self._packed(group)
            moved = self._moved(group, buffer, room) if buffer else None
            if moved and (plan is None or plan.price > max(moved.price, min(_LOAD_AVERSION * moved.price, affordable))):
                plan = moved
            if plan is None:
                return Choice(table, lookups, baseline, [], pays=False)
            if buffer and plan.records:
                room -= buffer.growth(plan.records)
            plans.append(plan)
        return Choice(table, lookups, baseline, plans, bool(plans) and sum(plan.price for plan in plans) <= affordable)

    def is_in_range(self, lookup: Lookup) -> bool:
        """A staging loop's index is taken to be: otherwise the store that follows would be out of range too."""
        pairs = zip(lookup.indices, lookup.axes, strict=True)
        block = lookup.anchor.block
        return is_staging(lookup) or all(self._ranges.is_below(index, axis.length, block) for index, axis in pairs)

    def loop_to_keep_rolled(self, lookup: Lookup) -> Block | None:
        """The header of a long staging loop, if size is the goal. Rolled, it is shorter but executes more."""
        if not self.prefers_size:
            return None
        unrolling = self.unrolling(lookup.anchor.block.function)
        if is_staging(lookup) and (loop := next(unrolling.structure.loops_around(lookup.anchor.block), None)):
            return None if 0 < (unrolling.trips(loop) or 0) <= self.costs.unroll_trips else loop.header
        return None

    def _will_fold(self, lookup: Lookup) -> bool:
        pairs = zip(lookup.indices, lookup.axes, strict=True)
        return all(self.unrolling(lookup.anchor.block.function).will_fold(index, axis.length) for index, axis in pairs)

    def _packed(self, lookups: list[Lookup]) -> Plan | None:
        packed, price = {}, 0.0
        for lookup in lookups:
            if (columns := self.packer.pack(lookup.columns)) is None:
                return None
            unpacking = self.prices.total(option.formula for option in columns.values())
            if unpacking > self.costs.unpack_limit and not self.is_forced:
                return None
            packed[lookup] = columns
            price += (unpacking + self._indexing(lookup)) * self.frequency(lookup.anchor.block)
        return Plan(lookups, price, packed)

    def _moved(self, lookups: list[Lookup], buffer: TableBuffer, room: int) -> Plan | None:
        columns = tuple(dict.fromkeys(column for lookup in lookups for column in lookup.columns))
        layouts = layouts_of(columns, self.prices, buffer.narrow_units, float_arithmetic=self.packer.float_arithmetic)
        per_byte = _PRICE_PER_BYTE_FOR_SIZE if self.prefers_size else _PRICE_PER_BYTE
        frequencies = {lookup: self.frequency(lookup.anchor.block) for lookup in lookups}
        setup = 0 if buffer.is_used else self.costs.buffer_setup
        options = []
        for records in layouts:
            if buffer.growth(records) <= room:
                price = sum(self._load(lookup, records, buffer) * frequencies[lookup] for lookup in lookups)
                footprint = len(records.data) * per_byte * sum(frequencies.values())
                options.append((price + footprint, Plan(lookups, price + setup, {}, records)))
        return min(options, key=lambda option: option[0])[1] if options else None

    def _load(self, lookup: Lookup, records: Records, buffer: TableBuffer) -> float:
        costs, of_op = self.costs, self.prices.of_op
        formulas = [records.formulas[column] for column in lookup.columns]
        numbers = words_used(formulas)
        price = self.prices.total(formulas) + self._indexing(lookup) + self.prices.wait
        price += 0 if self.is_in_range(lookup) else of_op[Op.GlslUMin]
        price += of_op[Op.ShiftRightLogical] if records.size < records.unit else 0
        if buffer.place.is_uniform and records.size < 16:
            return price + len(numbers) * (
                costs.uniform_buffer_load + of_op[Op.ShiftRightLogical] + of_op[Op.BitwiseAnd]
            )
        per_load = costs.uniform_buffer_load if buffer.place.is_uniform else costs.buffer_load
        return price + len({number // 4 for number in numbers}) * per_load + (records.unit < 4) * costs.narrow_load

    def _indexing(self, lookup: Lookup) -> float:
        return (len(lookup.axes) - 1) * self.prices.of_op[Op.IAdd]


def words_used(formulas: list[Formula]) -> list[int]:
    return sorted(number for step in steps_of(formulas) if (number := word_number(step)) is not None)
