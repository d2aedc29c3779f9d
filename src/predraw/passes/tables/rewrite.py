"""Replaces a table's reads with unpacking or with loads from the buffer, and removes the copies that leaves unread."""

import math
from collections.abc import Iterator

from predraw.analysis.memory import accesses_of, root_of
from predraw.passes.cleanup.replacing import forward
from predraw.passes.tables.buffer import Placement, TableBuffer
from predraw.passes.tables.choice import words_used
from predraw.passes.tables.codings import Column
from predraw.passes.tables.data import constant_of, count_of, scalar_types
from predraw.passes.tables.finding import Lookup, Table
from predraw.passes.tables.formula import INDEX, Emitter, Formula
from predraw.passes.tables.records import word
from predraw.passes.tables.scalars import Scalars
from predraw.passes.tables.scan import LOCAL_STORAGE
from predraw.spirv import Builder, Decoration, Instruction, Module, Op, Type


class Rewriter:
    """New code goes in beside the old, and `finish` swaps them: one table's read may be another's index."""

    def __init__(self, module: Module, scalars: Scalars) -> None:
        self.module = module
        self._scalars = scalars
        self._replacements: dict[Instruction, Instruction] = {}

    def unpack(self, lookup: Lookup, formulas: dict[Column, Formula]) -> None:
        builder = Builder(self.module, lookup.anchor)
        self._assemble(lookup, Emitter(builder, {INDEX: _flat_index(builder, lookup)}), formulas)

    def load(self, lookup: Lookup, buffer: TableBuffer, placement: Placement, *, is_in_range: bool) -> None:
        builder = Builder(self.module, lookup.anchor)
        index = _flat_index(builder, lookup)
        if not is_in_range:
            # Shaders do read local arrays out of range and then ignore the result. In a buffer that could fault.
            length = math.prod(axis.length for axis in lookup.axes)
            index = builder.binary(Op.BitwiseAnd if length.bit_count() == 1 else Op.GlslUMin, index, length - 1)
        formulas = placement.records.formulas
        numbers = words_used([formulas[column] for column in lookup.columns])
        words = dict(zip(map(word, numbers), buffer.load(builder, placement, index, numbers), strict=True))
        self._assemble(lookup, Emitter(builder, {INDEX: index, **words}), formulas)

    def fold_fixed_reads(self, table: Table) -> None:
        for load, _, place, _ in table.fixed_reads:
            scalars = table.data.scalars[place.offset : place.offset + count_of(load.type)]
            self._replacements[load] = constant_of(self.module, load.type, scalars)

    def replace(self, load: Instruction, value: Instruction) -> None:
        self._replacements[load] = value

    def finish(self) -> None:
        variables = [root_of(load.args[0]) for load in self._replacements]
        for load, value in self._replacements.items():
            forward(load, value.current)
        _remove_unread(list(dict.fromkeys(variables)))

    def _assemble(self, lookup: Lookup, emitter: Emitter, formulas: dict[Column, Formula]) -> None:
        builder = emitter.builder

        def join(columns: tuple[Column, ...], type: Type) -> Instruction:
            words = [emitter.emit(formulas[column]) for column in columns]
            return self._scalars.join(builder, words, columns[0].width, type)

        for read in lookup.reads:
            scalars = (
                join(read.columns[at], type) if at in read.columns else self.module.constant(type, 0)
                for at, type in enumerate(scalar_types(read.load.type))
            )
            self._replacements[read.load] = _build(builder, read.load.type, scalars)


def _flat_index(builder: Builder, lookup: Lookup) -> Instruction:
    unsigned = builder.module.int_type()
    words = [
        builder.bitcast(index, unsigned) if index.type.width == 32 else builder.emit(Op.UConvert, unsigned, index)
        for index in lookup.indices
    ]
    flat = words[0]
    for index, axis in zip(words[1:], lookup.axes[1:], strict=True):
        flat = builder.binary(Op.IAdd, builder.binary(Op.IMul, flat, axis.length), index)
    return flat


def _build(builder: Builder, type: Type, scalars: Iterator[Instruction]) -> Instruction:
    if type.is_scalar:
        return next(scalars)
    return builder.construct(type, [_build(builder, type.child(at), scalars) for at in range(type.length or 0)])


def _remove_unread(pending: list[Instruction]) -> None:
    """Remove the variables that nothing reads now, and then those that they were copied from."""
    while pending:
        variable = pending.pop()
        accesses = accesses_of(variable) if variable.op == Op.Variable else None
        if accesses is None or variable.type.storage_class not in LOCAL_STORAGE or variable.has(Decoration.Volatile):
            continue
        if any(access.op == Op.Load and access.users for access in accesses):
            continue
        stored = [access.args[1] for access in accesses if access.op == Op.Store]
        pending += (root_of(value.args[0]) for value in stored if value.op == Op.Load)
        for instruction in (*accesses, variable):
            instruction.remove()
