"""Edits that let one command repeat a small dispatch or draw, and the empty shader that it is compared with.

A larger command alone would not do: its added invocations would leave at the shader's bounds check. So a timed copy
sees its built-ins folded back into the range that the inputs were chosen for.
"""

from collections.abc import Callable

from predraw.analysis.memory import path_of, root_of
from predraw.spirv import Builder, BuiltIn, Decoration, Instruction, Op
from predraw.spirv.interface import Place, decoration_value
from predraw.spirv.reflection import reflect
from predraw.verifier.instrument.editing import Copy
from predraw.verifier.instrument.stages import keep_alive
from predraw.verifier.varyings import varyings_of


def fold_workgroups(copy: Copy, place: Place, depth: int) -> None:
    """Make each layer of workgroups stand for 2**n in a row, with n in the buffer at `place`.

    `depth` is the workgroup's size in z. That is the axis that fewest shaders read, and the others pay nothing.
    """
    words = copy.add_words(place)

    def shifted(code: Builder, value: Instruction) -> Instruction:
        x, y, z = code.parts(value)
        return code.construct(value.type, [x, y, code.binary(Op.ShiftRightLogical, z, code.load(words, 0, 0))])

    def global_id(code: Builder, value: Instruction) -> Instruction:
        layer = code.extract(shifted(code, copy.builtin(code, BuiltIn.WorkgroupId)), 2)
        within = code.extract(copy.builtin(code, BuiltIn.LocalInvocationId), 2)
        z = code.binary(Op.IAdd, code.binary(Op.IMul, layer, depth), within)
        return code.construct(value.type, [*code.parts(value)[:2], z])

    _substitute(copy, BuiltIn.WorkgroupId, shifted)
    _substitute(copy, BuiltIn.NumWorkgroups, shifted)
    _substitute(copy, BuiltIn.GlobalInvocationId, global_id)


def fold_vertices(copy: Copy, vertices: int, instances: int, first_instance: int) -> None:
    def instance(code: Builder, value: Instruction) -> Instruction:
        within = code.binary(Op.UMod, code.binary(Op.ISub, value, first_instance), instances)
        return code.binary(Op.IAdd, within, first_instance)

    _substitute(copy, BuiltIn.VertexIndex, lambda code, value: code.binary(Op.UMod, value, vertices))
    _substitute(copy, BuiltIn.InstanceIndex, instance)


def fold_pixels(copy: Copy, zoom: int) -> None:
    """For attachments that are `zoom` times as wide and as high."""

    def position(code: Builder, value: Instruction) -> Instruction:
        x, y, z, w = code.parts(value)
        factor = copy.module.float_constant(x.type, 1 / zoom)
        return code.construct(value.type, [code.binary(Op.FMul, x, factor), code.binary(Op.FMul, y, factor), z, w])

    _substitute(copy, BuiltIn.FragCoord, position)


def hollow_out(copy: Copy, record: Place) -> None:
    """Leave only what no optimizer can take away: starting each invocation, fetching attributes, writing colours."""
    module, entry = copy.module, reflect(copy.module).entry_points[0]
    _, code = copy.wrap()
    module.entry_points[0].function.find_all(Op.FunctionCall)[0].remove()
    if entry.stage == "vertex":
        inputs = [code.load(given.variable, *given.path) for given in varyings_of(entry.inputs) if not given.is_builtin]
        keep_alive(copy, code, [copy.builtin(code, BuiltIn.VertexIndex), *inputs], record)
    elif entry.stage == "compute":
        keep_alive(copy, code, [copy.builtin(code, BuiltIn.GlobalInvocationId)], record)
    else:
        for output in varyings_of(entry.outputs):
            type = output.type
            value = module.float_constant(type, 0.5) if type.is_float else module.constant(type, 1)
            code.store(code.access(output.variable, *output.path), value)


def _substitute(copy: Copy, builtin: int, change: Callable[[Builder, Instruction], Instruction]) -> None:
    """Give the shader's loads of a built-in input another value, which is worked out once, before it starts."""
    loads = copy.find_all(Op.Load)
    loads = [load for load in loads if decoration_value(root_of(load.args[0]), Decoration.BuiltIn) == builtin]
    if not loads:
        return
    variable = root_of(loads[0].args[0])
    code, _ = copy.wrap()
    value = change(code, code.load(variable))
    changed = copy.add_private(value.type)
    code.store(changed, value)
    for load in loads:
        code = Builder(copy.module, load)
        load.replace(code.bitcast(code.load(changed, *path_of(load.args[0])), load.type))
