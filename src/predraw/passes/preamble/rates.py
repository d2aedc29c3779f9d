"""The indices that `--per` lets a preamble run for: of the view, the draw and the instance.

To the analysis, an index is a uniform with a rate bit, which all that depends on it inherits. A value with such a bit
is stored once for each value of the index. Views are few, so their results are an array in the uniforms. Draws and
instances have no bound, so their results go to rows that follow the uniforms.
"""

from collections.abc import Collection, Container, Iterator, Sequence
from typing import NamedTuple

from predraw.analysis.languages import Lacking, reads_storage_buffer
from predraw.analysis.positions import OutputRoles, position_expression
from predraw.analysis.uniformity import BY_DRAW, BY_INSTANCE, BY_VIEW, UNIFORM, Uniformity
from predraw.passes.context import Context
from predraw.passes.settings import Rates
from predraw.spirv import Builder, BuiltIn, Decoration, Instruction, Module, Op, StorageClass
from predraw.spirv.interface import decoration_value


class Index(NamedTuple):
    name: str
    """As the manifest has it."""
    rate: str
    """As `--per` has it."""
    bit: int
    built_in: int
    less: int | None = None
    """A built-in that is subtracted from it."""


VIEW = Index("view", "view", BY_VIEW, BuiltIn.ViewIndex)
ROW_INDICES = (
    Index("instance", "instance", BY_INSTANCE, BuiltIn.InstanceIndex),
    # This is `SV_InstanceID`. Several draws of one command can differ in their base, so it is no function of the above.
    Index("instance-in-draw", "instance", BY_INSTANCE, BuiltIn.InstanceIndex, less=BuiltIn.BaseInstance),
    Index("draw", "draw", BY_DRAW, BuiltIn.DrawIndex),
    # An indirect draw's `firstInstance` often carries the number of its object.
    Index("base-instance", "draw", BY_DRAW, BuiltIn.BaseInstance),
)


def choose_row_index(stages: Sequence[tuple[Context, OutputRoles]], rates: Rates) -> Index | None:
    """Rows have one index. That of the position comes first, so that equal position code is treated alike."""
    allowed = [index for index in ROW_INDICES if index.rate in rates.rows]
    used = [index for index in allowed if any(any(values_of(stage.module, index)) for stage, _ in stages)]
    positions = [(stage, position_expression(stage.module, own.positions)) for stage, own in stages if used]
    placing = [
        index for index in used if any(any(values_of(stage.module, index, within)) for stage, within in positions)
    ]
    index = next(iter(placing + used), None)
    return index if index and all(_may_read_rows(stage, index, position) for stage, position in positions) else None


def _may_read_rows(stage: Context, index: Index, position: Collection[Instruction]) -> bool:
    """Rows are in a storage buffer, which GLSL 3 lacks. For a position, nothing else in the shader may decide."""
    if not stage.settings.is_on("portable") or not any(values_of(stage.module, index)):
        return True
    if any(values_of(stage.module, index, position)):
        is_allowed = reads_storage_buffer(position)
    else:
        is_allowed = not stage.languages() & Lacking.STORAGE_BUFFERS
    if not is_allowed:
        stage.explain("preamble", None, f"no rows for each {index.rate}: --portable adds no first storage buffer")
    return is_allowed


def index_states(module: Module, rates: Rates, row_index: Index | None) -> dict[Instruction, int]:
    """The states of the instructions that give an index."""
    indices = filter(None, (VIEW if rates.views else None, row_index))
    return {value: UNIFORM | index.bit for index in indices for value in values_of(module, index)}


def values_of(module: Module, index: Index, within: Container[Instruction] | None = None) -> Iterator[Instruction]:
    """The instructions whose result is this index, for any user or for those `within` an expression."""
    for variable in module.variables(StorageClass.Input):
        if decoration_value(variable, Decoration.BuiltIn) != index.built_in:
            continue
        for load in variable.users:
            if load.op == Op.Load and not load.literals:
                uses = [use for use in _uses(load) if within is None or use in within]
                differences = [use for use in uses if _is_instance_in_draw(use)]
                yield from differences if index.less else [load] * (len(differences) < len(uses))


def emit_index(builder: Builder, uniformity: Uniformity, bits: int) -> Instruction:
    """The function's index with one of these rate bits, computed anew and unsigned."""
    value = next(
        value
        for value, state in uniformity.given.items()
        if state & bits and value.block.function is uniformity.function
    )
    loads = [value] if value.op == Op.Load else map(_before_casts, value.args)
    index, *base = (builder.bitcast(builder.load(load.args[0]), builder.module.int_type()) for load in loads)
    return builder.binary(Op.ISub, index, base[0]) if base else index


def _uses(value: Instruction) -> list[Instruction]:
    return [use for user in value.users for use in (user.users if user.op == Op.Bitcast else [user])]


def _before_casts(value: Instruction) -> Instruction:
    return value.args[0] if value.op == Op.Bitcast else value


def _is_instance_in_draw(value: Instruction) -> bool:
    loads = map(_before_casts, value.args if value.op == Op.ISub and value.type.is_scalar else ())
    built_ins = [load.op == Op.Load and decoration_value(load.args[0], Decoration.BuiltIn) for load in loads]
    return built_ins == [BuiltIn.InstanceIndex, BuiltIn.BaseInstance]
