"""Which other shading languages a module may be cross-compiled to, and what those lack.

MSL has all that the passes emit, so it is not listed. A language is only ruled out by something that surely fails in
it: a wrong guess then costs a little speed, and never a build.
"""

from collections.abc import Iterable
from enum import Flag

from predraw.analysis.memory import is_address, is_storage_buffer, root_of
from predraw.spirv import ExecutionModel, Instruction, Module, Op


class Language(Flag):
    NONE = 0
    GLSL_3 = 1
    """ES 300 and GL 330."""
    HLSL_5 = 2
    WGSL = 4
    ALL = 7


class Lacking:
    """For each thing that a pass could add, the languages that SPIRV-Cross or naga cannot write it in."""

    BIT_FIELDS = Language.GLSL_3
    STORAGE_BUFFERS = Language.GLSL_3
    HALF_UNPACKING = Language.GLSL_3
    HALF_CASTS = Language.GLSL_3 | Language.WGSL
    """Between a word and two 16-bit floats."""
    WIDE_CASTS = Language.ALL
    """Between two words and a 64-bit scalar."""


_GLSL_3_STAGES = (ExecutionModel.Vertex, ExecutionModel.Geometry, ExecutionModel.Fragment)
_GLSL_4_OPERATIONS = (
    Op.BitFieldUExtract, Op.BitFieldSExtract, Op.BitFieldInsert, Op.BitReverse, Op.GlslFindILsb, Op.GlslFindSMsb,
    Op.GlslFindUMsb,
)  # fmt: skip
_RULED_OUT_BY_INTEGERS = {8: Language.HLSL_5 | Language.WGSL, 16: Language.WGSL, 64: Language.HLSL_5 | Language.GLSL_3}


def within_reach(module: Module) -> Language:
    languages = Language.ALL
    if not any(entry.model in _GLSL_3_STAGES for entry in module.entry_points):
        languages &= ~Language.GLSL_3
    if len(module.entry_points) > 1:
        # Entry points are translated one at a time, so what rules a language out for one may not for another.
        return languages
    values = [value for function in module.functions for value in function.instructions()]
    widths = {type.width for type in {value.type for value in values} if type.is_integer}
    for width in widths & _RULED_OUT_BY_INTEGERS.keys():
        languages &= ~_RULED_OUT_BY_INTEGERS[width]
    if reads_storage_buffer(values) or any(value.op in _GLSL_4_OPERATIONS for value in values):
        languages &= ~Language.GLSL_3
    return languages


def reads_storage_buffer(values: Iterable[Instruction]) -> bool:
    roots = (root_of(value.args[0]) for value in values if value.op == Op.Load)
    return any(is_address(root.type) or (root.op == Op.Variable and is_storage_buffer(root)) for root in roots)
