"""Lets the probe record which entries of a shader's constant arrays were read."""

import math

from predraw.analysis.memory import path_of, root_of
from predraw.spirv import Builder, Instruction, Op, Type
from predraw.verifier.instrument.editing import Copy

_FEWEST_ENTRIES, _MOST_ENTRIES = 8, 1 << 16


def mark_entries(copy: Copy, words: Instruction, start: int) -> list[int]:
    """Make each look-up set a word of its own in `words`, from `start` on. Returns the lengths of the tables."""
    starts: dict[Instruction, int] = {}
    lengths: list[int] = []
    for load in copy.find_all(Op.Load):
        table, path = _constant_in(root_of(load.args[0])), path_of(load.args[0])
        shape = _shape(table.type) if table else []
        path, length = path[: len(shape)], math.prod(shape)
        is_look_up = any(index.integer is None for index in path) and all(index.type.width == 32 for index in path)
        if not (table and is_look_up and len(path) == len(shape) and length >= _FEWEST_ENTRIES):
            continue
        if table not in starts:
            if sum(lengths) + length > _MOST_ENTRIES:
                continue
            starts[table] = start + sum(lengths)
            lengths.append(length)
        code = Builder(copy.module, load)
        entry = code.module.uint(0)
        for index, side in zip(path, shape, strict=True):
            entry = code.binary(Op.IAdd, code.binary(Op.IMul, entry, side), index)
        code.store(code.access(words, 0, code.binary(Op.IAdd, entry, starts[table])), code.module.uint(1))
    return lengths


def _constant_in(variable: Instruction) -> Instruction | None:
    """The table that a variable holds. glslang copies it into a new one for each look-up."""
    if variable.op != Op.Variable:
        return None
    sources = [*variable.args, *(user.args[1] for user in variable.users if user.op == Op.Store)]
    return next((source for source in sources if source.op == Op.ConstantComposite), None)


def _shape(type: Type) -> list[int]:
    return [type.length, *_shape(type.element)] if type.op == Op.TypeArray and type.length else []
