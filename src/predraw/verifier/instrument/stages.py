"""What a graphics shader needs around it: a stage that feeds it, the draw's parameters, and a record of its outputs."""

from collections.abc import Sequence
from itertools import accumulate

from predraw.analysis.memory import root_of
from predraw.spirv import (
    NO_TYPE,
    Block,
    Builder,
    BuiltIn,
    Capability,
    Decoration,
    ExecutionModel,
    Instruction,
    Module,
    Op,
    StorageClass,
    Type,
    encode,
)
from predraw.spirv.interface import Place, declare_main, decoration_value
from predraw.verifier.fields import Field, dtype_of
from predraw.verifier.instrument.editing import Copy
from predraw.verifier.job import CLEAR_WORD, DRAW_PARAMETERS
from predraw.verifier.varyings import Varying

VERTICES = 96
INSTANCES = 5
_FIRST_INSTANCE = 0
_PARAMETERS = {BuiltIn.ViewIndex: 1, BuiltIn.DrawIndex: 2, BuiltIn.SampleId: 3, BuiltIn.SampleMask: 4}
"""Where `Draw.parameters` has each."""
_NARROW_AND_WIDE = (Capability.Float16, Capability.Float64, Capability.Int16, Capability.Int64)


def feeder(source: Module, inputs: Sequence[Varying]) -> bytes:
    """A vertex shader that passes attribute 0 on as the position, and each later one as one of `inputs`."""
    module = Module((1, 3))
    module.require(Capability.Shader)
    for capability in source.capabilities:
        if capability in (*_NARROW_AND_WIDE, Capability.StorageInputOutput16):
            module.require(capability)
    code = Builder(module, declare_main(module, ExecutionModel.Vertex))

    def pass_on(index: int, type: Type) -> Instruction:
        attribute, output = (module.add_variable(type, kind) for kind in (StorageClass.Input, StorageClass.Output))
        attribute.decorate(Decoration.Location, index)
        code.store(output, code.load(attribute))
        return output

    pass_on(0, module.vector_type(module.float_type(), 4)).decorate(Decoration.BuiltIn, BuiltIn.Position)
    for location, varying in zip(feeder_locations(inputs), inputs, strict=True):
        scalar = module.type(varying.type.scalar.op, (), varying.type.scalar.literals)
        output = pass_on(location, module.vector_type(scalar, varying.type.components))
        output.decorate(Decoration.Location, varying.key[1])
        if varying.key[2]:
            output.decorate(Decoration.Component, varying.key[2])
    code.emit(Op.Return, NO_TYPE)
    return encode(module)


def feeder_locations(inputs: Sequence[Varying]) -> list[int]:
    return list(accumulate((varying.locations for varying in inputs), initial=1))[:-1]


def read_draw_parameters(copy: Copy) -> None:
    """Read the numbers of the view, the draw and the sample from a buffer, so that a plain draw can stand for any."""
    words = None
    for load in copy.find_all(Op.Load):
        root = root_of(load.args[0])
        index = _PARAMETERS.get(decoration_value(root, Decoration.BuiltIn) or -1)
        if index is not None and root.type.storage_class == StorageClass.Input:
            words = words or copy.add_words(DRAW_PARAMETERS)
            code = Builder(copy.module, load)
            scalar = code.bitcast(code.load(words, 0, index), load.type if load.type.is_scalar else load.type.element)
            load.replace(code.construct(load.type, [scalar] * (load.type.length or 1)))


def capture_fields(outputs: Sequence[Varying]) -> tuple[list[Field], int]:
    """Where `capture` puts each output, by instance, vertex and component, and the size of the whole record."""
    sizes = [max(4, varying.type.width // 8) for varying in outputs]
    stride = sum(size * varying.type.components for size, varying in zip(sizes, outputs, strict=True))
    fields, offset = [], 0
    for size, varying in zip(sizes, outputs, strict=True):
        shape, strides = (INSTANCES, VERTICES, varying.type.components), (VERTICES * stride, stride, size)
        fields.append(Field((varying.title,), f"{dtype_of(varying.type)[0]}{size}", offset, shape, strides))
        offset += size * varying.type.components
    return fields, INSTANCES * VERTICES * stride


def capture(copy: Copy, own: Sequence[Varying], recorded: Sequence[Varying], place: Place) -> None:
    """Make a vertex shader end by writing its outputs to a buffer. `own` are the outputs of `copy`."""
    if not recorded:
        return
    module, words = copy.module, copy.add_words(place)
    before, after = copy.wrap()
    instance, vertex = copy.builtin(after, BuiltIn.InstanceIndex), copy.builtin(after, BuiltIn.VertexIndex)
    instance = after.binary(Op.ISub, instance, after.load(copy.add_words(DRAW_PARAMETERS), 0, _FIRST_INSTANCE))
    fields, _ = capture_fields(recorded)
    index = after.binary(Op.IAdd, after.binary(Op.IMul, instance, VERTICES), vertex)
    start = after.binary(Op.IMul, index, fields[0].strides[1] // 4)
    varyings = {varying.key: varying for varying in own}
    for field, wanted in zip(fields, recorded, strict=True):
        if (varying := varyings.get(wanted.key)) is None:
            continue
        if varying.type.width == 32 and not varying.variable.args:
            # An output that the shader leaves alone then reads as unwritten.
            before.store(before.access(varying.variable, *varying.path), module.constant(varying.type, CLEAR_WORD))
        scalars = after.parts(after.load(varying.variable, *varying.path))
        for at, word in enumerate(word for scalar in scalars for word in _words(after, scalar)):
            after.store(after.access(words, 0, after.binary(Op.IAdd, start, field.offset // 4 + at)), word)


def sink_outputs(copy: Copy, own: Sequence[Varying], place: Place) -> None:
    """In place of `capture`, for timing: the outputs are worked out, and then zeroed, so that nothing is clipped."""
    before, after = copy.wrap()
    values = []
    for varying in own:
        if not varying.variable.args:
            # One undefined term would let the driver drop the whole sum.
            before.store(before.access(varying.variable, *varying.path), copy.module.null(varying.type))
        output = after.access(varying.variable, *varying.path)
        values.append(after.load(output))
        after.store(output, copy.module.null(varying.type))
    keep_alive(copy, after, values, place)


def keep_alive(copy: Copy, after: Builder, values: Sequence[Instruction], place: Place) -> None:
    """End the last `wrap` with a store that all but never runs, on a condition that needs every value."""
    module, words = copy.module, copy.add_words(place)
    total = module.uint(0)
    for word in [word for value in values for scalar in after.parts(value) for word in _words(after, scalar)]:
        total = after.binary(Op.IAdd, total, word)
    is_hit = after.compare(Op.IEqual, total, CLEAR_WORD)
    (start,) = (function := module.entry_points[0].function).blocks
    hit, end = Block(function), Block(function)
    function.blocks += hit, end
    start.move_tail_to(start.terminator, end)
    Builder(module, start).branch_if(is_hit, hit, end, end)
    code = Builder(module, hit)
    code.store(code.access(words, 0, 0), total)
    code.branch(end)


def expose_builtin(copy: Copy, own: Sequence[Varying], wanted: Varying) -> None:
    """Make a fragment shader end by copying a built-in output to the location of `wanted`, if it has that output."""
    module = copy.module
    if (varying := next((output for output in own if output.stands_for == wanted.stands_for), None)) is None:
        return
    output = module.add_variable(module.int_type(signed=wanted.type.is_signed), StorageClass.Output)
    output.decorate(Decoration.Location, wanted.key[1])
    before, after = copy.wrap()
    every = module.constant(varying.type, -1)
    before.store(before.access(varying.variable, *varying.path), every)
    value = after.load(varying.variable, *varying.path)
    after.store(output, after.bitcast(value, output.type.element))
    if wanted.stands_for == "SampleMask":
        # The one sample that is drawn stands for all that the mask keeps.
        kept = after.select(after.compare(Op.INotEqual, value, 0), every, value)
        after.store(after.access(varying.variable, *varying.path), kept)


def _words(code: Builder, value: Instruction) -> list[Instruction]:
    module, type = code.module, value.type
    if type.width == 64:
        return code.parts(code.bitcast(value, module.vector_type(module.int_type(), 2)))
    if type.is_float and type.width < 32:
        value = code.emit(Op.FConvert, module.float_type(), value)
    elif type.width < 32:
        value = code.emit(Op.SConvert if type.is_signed else Op.UConvert, module.int_type(), value)
    return [code.bitcast(value, module.int_type())]
