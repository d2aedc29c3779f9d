"""Writes the other stages without which a geometry, tessellation or task shader cannot be compiled.

Drivers link the stages that they get together. So a producer gives every input a value of its own that differs from
vertex to vertex, and a consumer uses every output: otherwise the shader being measured would be optimized away.
"""

from collections.abc import Iterator, Mapping, Sequence

from predraw.spirv import (
    NO_TYPE,
    Builder,
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    Instruction,
    Module,
    Op,
    StorageClass,
    Type,
    UnsupportedModule,
)
from predraw.spirv.constants import default_bits
from predraw.spirv.interface import declare_main, decoration_value
from predraw.spirv.reflection import EntryPoint, InterfaceVariable

_TESSELLATION_LEVELS = (BuiltIn.TessLevelOuter, BuiltIn.TessLevelInner)
_PASSED_BUILTINS = (BuiltIn.Position, BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance)
_DISTANCES = {BuiltIn.ClipDistance: Capability.ClipDistance, BuiltIn.CullDistance: Capability.CullDistance}
_MATCHING = (Decoration.Location, Decoration.Component, Decoration.BuiltIn, Decoration.Patch, Decoration.Block)
_INTERFACE_CAPABILITIES = (
    *(Capability.Float16, Capability.Float64, Capability.Int16, Capability.Int64, Capability.StorageInputOutput16),
    *(Capability.ClipDistance, Capability.CullDistance, Capability.TessellationPointSize),
)
# Between them, the two tessellation stages must declare one mode of each group.
_TESSELLATION_MODES = (
    (ExecutionMode.Triangles, ExecutionMode.Quads, ExecutionMode.Isolines),
    (ExecutionMode.SpacingEqual, ExecutionMode.SpacingFractionalEven, ExecutionMode.SpacingFractionalOdd),
    (ExecutionMode.VertexOrderCcw, ExecutionMode.VertexOrderCw),
)
_MAX_PATCH_VERTICES = 32
_MAX_SCALARS = 4096


def patch_size(entry: EntryPoint) -> int:
    """The control points in a patch: as many as the shader declares, or else a triangle's or a quad's."""
    declared = entry.modes.get(ExecutionMode.OutputVertices) if entry.stage.startswith("tessellation") else None
    size = declared[0] if declared else 4 if ExecutionMode.Quads in entry.modes else 3
    return min(max(size, 1), _MAX_PATCH_VERTICES)


def partner_stages(module: Module, entry: EntryPoint) -> list[Module]:
    """The modules that complete the stages before rasterization. Most kinds of shader need none."""
    modes = {group[0]: () for group in _TESSELLATION_MODES if entry.modes.keys().isdisjoint(group)}
    match entry.stage:
        case "geometry":
            return [_vertex(module, entry.inputs)]
        case "tessellation-control":
            return [_vertex(module, entry.inputs), _evaluation(module, entry, modes)]
        case "tessellation-evaluation":
            return [_vertex(module, ()), _control(module, entry, modes)]
        case "task":
            return [_mesh(module)]
    return []


def _vertex(source: Module, inputs: Sequence[InterfaceVariable]) -> Module:
    stub = _Stub(source, ExecutionModel.Vertex, Capability.Shader, {})
    seed = stub.system_value(BuiltIn.VertexIndex)
    for declared in filter(_is_passed, inputs):
        stub.fill(stub.mirror(declared, StorageClass.Output, None), seed)
    return stub.finish()


def _control(source: Module, entry: EntryPoint, modes: Mapping[int, tuple[int, ...]]) -> Module:
    size = patch_size(entry)
    modes = {**modes, ExecutionMode.OutputVertices: (size,)}
    stub = _Stub(source, ExecutionModel.TessellationControl, Capability.Tessellation, modes)
    patch, vertex = stub.system_value(BuiltIn.PrimitiveId), stub.system_value(BuiltIn.InvocationId)
    seed = stub.code.binary(Op.IAdd, patch, vertex)
    for declared in filter(_is_passed, entry.inputs):
        output = stub.mirror(declared, StorageClass.Output, size)
        if _is_per_patch(declared):
            stub.fill(output, patch)
        else:
            stub.fill(stub.code.access(output, vertex), seed)
    return stub.finish()


def _evaluation(source: Module, entry: EntryPoint, modes: Mapping[int, tuple[int, ...]]) -> Module:
    stub = _Stub(source, ExecutionModel.TessellationEvaluation, Capability.Tessellation, modes)
    code, size, float_type = stub.code, patch_size(entry), stub.module.float_type()
    vertex = code.binary(Op.SMod, stub.system_value(BuiltIn.PrimitiveId), size)
    # Summed as integers: drivers read an unwritten output as NaN, which would swallow a sum of floats.
    total = stub.module.uint(0)
    for declared in entry.outputs:
        if _is_passed(declared) and declared.builtin not in _TESSELLATION_LEVELS:
            variable = stub.mirror(declared, StorageClass.Input, size)
            for pointer in stub.scalars(variable if _is_per_patch(declared) else code.access(variable, vertex)):
                bits = code.bitcast(stub.convert(code.load(pointer), float_type), total.type)
                total = code.binary(Op.IAdd, total, bits)
    position = stub.module.add_variable(stub.module.vector_type(float_type, 4), StorageClass.Output)
    position.decorate(Decoration.BuiltIn, BuiltIn.Position)
    code.store(position, code.splat(code.bitcast(total, float_type), 4))
    return stub.finish()


def _mesh(source: Module) -> Module:
    modes: dict[int, tuple[int, ...]] = {
        ExecutionMode.LocalSize: (1, 1, 1),
        ExecutionMode.OutputVertices: (3,),
        ExecutionMode.OutputPrimitivesEXT: (1,),
        ExecutionMode.OutputTrianglesEXT: (),
    }
    stub = _Stub(source, ExecutionModel.MeshEXT, Capability.MeshShadingEXT, modes)
    stub.module.require_extension("SPV_EXT_mesh_shader")
    stub.code.emit(Op.SetMeshOutputsEXT, NO_TYPE, stub.module.uint(0), stub.module.uint(0))
    return stub.finish()


def _is_passed(variable: InterfaceVariable) -> bool:
    """Whether it goes from one shader to the next, and is not a system value."""
    return variable.builtin in (None, *_PASSED_BUILTINS, *_TESSELLATION_LEVELS)


def _is_per_patch(variable: InterfaceVariable) -> bool:
    inner = variable.type
    while inner.op == Op.TypeArray:
        inner = inner.element
    patch = variable.variable.has(Decoration.Patch) or inner.has(Decoration.Patch, 0)
    return patch or variable.builtin in _TESSELLATION_LEVELS


class _Stub:
    """A module of one function, under construction."""

    def __init__(self, source: Module, model: int, capability: int, modes: Mapping[int, tuple[int, ...]]) -> None:
        module = self.module = Module((1, 4))
        inherited = (declared for declared in source.capabilities if declared in _INTERFACE_CAPABILITIES)
        for needed in (Capability.Shader, capability, *inherited):
            module.require(needed)
        self.code = Builder(module, declare_main(module, model, modes.items()))
        self._types: dict[Type, Type] = {}
        self._scalars = 0

    def system_value(self, builtin: int) -> Instruction:
        variable = self.module.add_variable(self.module.int_type(signed=True), StorageClass.Input)
        variable.decorate(Decoration.BuiltIn, builtin)
        return self.code.load(variable)

    def mirror(self, original: InterfaceVariable, storage_class: int, vertices: int | None) -> Instruction:
        """The variable that matches `original`: an array of `vertices`, unless that is None or it is per patch."""
        if _is_per_patch(original) or original.type.op != Op.TypeArray:
            type = self._copy(original.type)
        else:
            type = self._copy(original.type.element)
            type = self.module.array_type(type, vertices) if vertices else type
        variable = self.module.add_variable(type, storage_class)
        variable.decorations = tuple(entry for entry in original.variable.decorations if entry.kind in _MATCHING)
        return variable

    def scalars(self, pointer: Instruction) -> Iterator[Instruction]:
        """A pointer to each scalar inside."""
        self._scalars += 1
        if self._scalars > _MAX_SCALARS:
            raise UnsupportedModule("its inputs or outputs are larger than any GPU's")
        type = pointer.type.element
        if type.is_scalar:
            yield pointer
        for index in range(type.length or 0):
            if self._is_declared(decoration_value(type, Decoration.BuiltIn, index)):
                yield from self.scalars(self.code.access(pointer, index))

    def fill(self, pointer: Instruction, seed: Instruction) -> None:
        for scalar in self.scalars(pointer):
            value = self.code.binary(Op.IMul, seed, 2 * self._scalars + 1)
            self.code.store(scalar, self.convert(value, scalar.type.element))

    def convert(self, value: Instruction, type: Type) -> Instruction:
        if value.type.is_float:
            return value if value.type is type else self.code.emit(Op.FConvert, type, value)
        if type.is_float:
            return self.code.emit(Op.ConvertSToF, type, value)
        same_width = value.type.width == type.width
        return self.code.bitcast(value, type) if same_width else self.code.emit(Op.SConvert, type, value)

    def finish(self) -> Module:
        self.code.emit(Op.Return, NO_TYPE)
        return self.module

    def _is_declared(self, builtin: int | None) -> bool:
        """glslang puts distances in every `gl_PerVertex`, but declares their capabilities only if they are used."""
        return builtin not in _DISTANCES or _DISTANCES[builtin] in self.module.capabilities

    def _copy(self, type: Type) -> Type:
        if type not in self._types:
            if type.op == Op.TypeArray:
                copy = self.module.array_type(self._copy(type.element), default_bits(type.args[1]) or 1)
            elif type.op == Op.TypeStruct:
                copy = self.module.new_type(type.op, [self._copy(member) for member in type.members])
                copy.decorations = tuple(decoration for decoration in type.decorations if decoration.kind in _MATCHING)
            elif type.width:
                copy = self.module.type(type.op, [self._copy(part) for part in type.members], type.literals)
            else:
                raise UnsupportedModule("an input or output has a type that cannot pass between stages")
            self._types[type] = copy
        return self._types[type]
