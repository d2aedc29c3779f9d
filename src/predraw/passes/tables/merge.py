"""Gives a table that must stay in the shader a single copy, filled once."""

import functools

from predraw.analysis.dominance import Dominance
from predraw.analysis.structure import Structure
from predraw.passes.tables.data import UNDEFINED, constant_of
from predraw.passes.tables.finding import Lookup, Table
from predraw.passes.tables.rewrite import Rewriter
from predraw.spirv import Block, Builder, Decoration, Instruction, Module, Op, StorageClass, Type
from predraw.spirv.builder import add_local
from predraw.spirv.operands import MAX_WORDS


def copies_read(table: Table, lookups: list[Lookup]) -> list[Instruction]:
    variables = dict.fromkeys(read.variable for lookup in lookups for read in lookup.reads)
    return [variable for variable in variables if variable in table.copies]


def can_merge(module: Module, table: Table, lookups: list[Lookup]) -> bool:
    """Whether one constant of the table's type could serve these lookups."""
    return (
        all(read.place.type is read.load.type for lookup in lookups for read in lookup.reads)
        and min(table.data.scalars) >= UNDEFINED
        and _fits_instructions(table.data.type)
        and (module.version < (1, 5) or not _has_layout(table.data.type))
    )


def merge_copies(module: Module, table: Table, lookups: list[Lookup], rewriter: Rewriter) -> None:
    type = table.data.type
    content = constant_of(module, type, table.data.scalars)
    blocks = [lookup.anchor.block for lookup in lookups]
    function = blocks[0].function
    if function.users or any(block.function is not function for block in blocks):
        variable = module.add_variable(type, StorageClass.Private, content)
    else:
        variable = add_local(module, function, type)
        if (block := _filling_block(blocks)) is function.blocks[0]:
            variable.set_args([content])
        else:
            Builder(module, block.head).store(variable, content)
    if variable.args and module.version >= (1, 4):
        variable.decorate(Decoration.NonWritable)
    if table.name:
        variable.set_name(table.name)
    for lookup in lookups:
        for read in lookup.reads:
            path: list[Instruction | int] = [*read.view.path]
            rewriter.replace(read.load, Builder(module, read.load).load(variable, *path))


def _filling_block(readers: list[Block]) -> Block:
    """The latest block that comes before all the readers and is in no loop."""
    dominance, structure = Dominance(readers[0].function), Structure(readers[0].function)
    reached = [block for block in readers if dominance.is_reachable(block)] or [readers[0].function.blocks[0]]
    block = functools.reduce(dominance.common, reached)
    while (loop := structure.loop_of(block)) is not None:
        block = dominance.parent[loop.header]
    return block


def _fits_instructions(type: Type) -> bool:
    if type.op != Op.TypeArray and type.op != Op.TypeStruct:
        return True
    parts = dict.fromkeys(type.members) if type.op == Op.TypeStruct else [type.element]
    return (type.length or 0) + 3 < MAX_WORDS and all(map(_fits_instructions, parts))


def _has_layout(type: Type) -> bool:
    """Whether it has offsets or strides, which Vulkan forbids in a local variable from SPIR-V 1.5 on."""
    if any(entry.kind in (Decoration.Offset, Decoration.ArrayStride) for entry in type.decorations):
        return True
    return any(_has_layout(part) for part in dict.fromkeys(type.args) if isinstance(part, Type))
