"""What an application must know of a module to make a pipeline of it: entry points, resources and constants.

The results point into the module's IR, for types and decorations. So they do not pickle: send a worker the bytes.
"""

from collections.abc import Iterator
from typing import NamedTuple

from predraw.spirv import (
    Capability,
    Decoration,
    Dim,
    Function,
    Instruction,
    MalformedModule,
    Module,
    Op,
    StorageClass,
    Type,
    enum_name,
)
from predraw.spirv.calls import callees
from predraw.spirv.constants import default_bits
from predraw.spirv.interface import Place, decoration_value, place_of, workgroup_sizes
from predraw.spirv.layout import Placed, scalar_size
from predraw.spirv.stages import stage_name
from predraw.support.graphs import reachable

_OPAQUE_KINDS = {Op.TypeSampler: "sampler", Op.TypeAccelerationStructureKHR: "acceleration-structure"}
_STORAGE_IMAGE = 2


class Descriptor(NamedTuple):
    """A resource variable. Several may share a set and binding."""

    set: int
    binding: int
    kind: str
    """Vulkan's descriptor type, as in `storage-buffer` or `combined-image-sampler`."""
    length: int | None
    """How many descriptors: 1 unless it is an array, and None if the module does not fix the number."""
    type: Type
    """The type of one of them: a block, an image, a sampled image or a sampler."""
    variable: Instruction

    @property
    def place(self) -> Place:
        return self.set, self.binding


class InterfaceVariable(NamedTuple):
    """An input or an output. A block may have its locations or built-ins on the members of `type` instead."""

    location: int | None
    component: int
    builtin: int | None
    type: Type
    variable: Instruction


class SpecializationConstant(NamedTuple):
    id: int
    name: str
    type: Type
    default: int
    """The value's bits."""
    constant: Instruction

    @property
    def size(self) -> int:
        """The bytes that a value takes in `VkSpecializationInfo`."""
        return scalar_size(self.type)


class EntryPoint(NamedTuple):
    name: str
    stage: str
    """As in `compute` or `tessellation-control`."""
    inputs: tuple[InterfaceVariable, ...]
    outputs: tuple[InterfaceVariable, ...]
    descriptors: tuple[Descriptor, ...]
    """Those that its code names."""
    push_constants: Type | None
    workgroup_size: tuple[int, ...] | None
    """X, Y and Z, with specialization constants at their defaults. None if there is none, or an expression gives it."""
    shared_bytes: int
    """A lower bound, without padding."""
    modes: dict[int, tuple[int, ...]]
    """The literals of each execution mode."""

    @property
    def push_constant_bytes(self) -> int:
        return 0 if self.push_constants is None else Placed(self.push_constants).end


class Reflection(NamedTuple):
    entry_points: tuple[EntryPoint, ...]
    descriptors: tuple[Descriptor, ...]
    """All that are declared, used or not, by set and binding."""
    specialization: tuple[SpecializationConstant, ...]
    capabilities: tuple[str, ...]
    push_blocks: tuple[Type, ...]
    """All the push-constant blocks that are declared, used or not."""


def reflect(module: Module) -> Reflection:
    """Describe a module. Raises `MalformedModule` where it breaks a rule that the description rests on."""
    resources = module.variables(StorageClass.UniformConstant, StorageClass.Uniform, StorageClass.StorageBuffer)
    descriptors = sorted(filter(None, map(descriptor_of, resources)), key=lambda descriptor: descriptor.place)
    return Reflection(
        tuple(_entry_points(module, descriptors)),
        tuple(descriptors),
        specialization_constants(module),
        tuple(enum_name(Capability, capability) for capability in module.capabilities),
        tuple(variable.data_type for variable in module.variables(StorageClass.PushConstant)),
    )


def specialization_constants(module: Module) -> tuple[SpecializationConstant, ...]:
    found = []
    for value in module.globals:
        if value.op in (Op.SpecConstant, Op.SpecConstantTrue, Op.SpecConstantFalse):
            if not value.type.is_scalar:
                raise MalformedModule(f"the specialization constant %{value.id} is not a scalar")
            if (number := decoration_value(value, Decoration.SpecId)) is not None:
                found.append(SpecializationConstant(number, value.name, value.type, default_bits(value) or 0, value))
    return tuple(found)


def _entry_points(module: Module, descriptors: list[Descriptor]) -> Iterator[EntryPoint]:
    calls = callees(module)
    sizes, positions = workgroup_sizes(module), {value.variable: at for at, value in enumerate(descriptors)}
    used_by: dict[Function, set[Instruction]] = {function: set() for function in module.functions}
    order = {variable: at for at, variable in enumerate(module.variables())}
    for variable in order:
        for function in _functions_using(variable):
            used_by[function].add(variable)
    modes: dict[Function, dict[int, tuple[int, ...]]] = {}
    for mode in module.modes:
        modes.setdefault(mode.function, {})[mode.kind] = mode.literals
    for entry in module.entry_points:
        reached = reachable([entry.function], calls.__getitem__)
        used = sorted({variable for function in reached for variable in used_by[function]}, key=order.__getitem__)
        push, shared = (
            [variable.data_type for variable in used if variable.literals[0] == storage]
            for storage in (StorageClass.PushConstant, StorageClass.Workgroup)
        )
        stage = stage_name(entry.model)
        # Blocks of shared memory overlay one another.
        total = max if any(type.is_block for type in shared) else sum
        yield EntryPoint(
            name=entry.name,
            stage=stage,
            inputs=_interface(entry.interface, StorageClass.Input),
            outputs=_interface(entry.interface, StorageClass.Output),
            descriptors=tuple(
                descriptors[at] for at in sorted(positions[value] for value in used if value in positions)
            ),
            push_constants=push[0] if push else None,
            workgroup_size=_known_size(sizes[entry.function]) if stage in ("compute", "task", "mesh") else None,
            shared_bytes=total(map(_packed_size, shared)),
            modes=modes.get(entry.function, {}),
        )


def _functions_using(value: Instruction) -> list[Function]:
    return [user.block.function for user in value.users if user.block.op == Op.Label]


def descriptor_of(variable: Instruction) -> Descriptor | None:
    type = variable.data_type
    length: int | None = 1
    while type.op in (Op.TypeArray, Op.TypeRuntimeArray):
        count = default_bits(type.args[1]) if type.op == Op.TypeArray else None
        type, length = type.element, length and count and length * count
    place = place_of(variable)
    if place is None:
        # A descriptor heap is a built-in.
        if _functions_using(variable) and not variable.has(Decoration.BuiltIn):
            raise MalformedModule(f"the resource {variable.name or f'%{variable.id}'} has no binding, as Vulkan needs")
        return None
    return Descriptor(*place, _kind(variable, type), length, type, variable)


def _kind(variable: Instruction, type: Type) -> str:
    if variable.literals[0] == StorageClass.StorageBuffer or type.has(Decoration.BufferBlock):
        return "storage-buffer"
    if variable.literals[0] == StorageClass.Uniform:
        return "uniform-buffer"
    image = type.element if type.op == Op.TypeSampledImage else type
    if image.op != Op.TypeImage:
        return _OPAQUE_KINDS.get(type.op, "unknown")
    dimension, _, _, _, sampled = image.literals[:5]
    if dimension == Dim.SubpassData:
        return "input-attachment"
    if dimension == Dim.Buffer:
        return "storage-texel-buffer" if sampled == _STORAGE_IMAGE else "uniform-texel-buffer"
    if image is not type:
        return "combined-image-sampler"
    return "storage-image" if sampled == _STORAGE_IMAGE else "sampled-image"


def _interface(variables: list[Instruction], storage_class: int) -> tuple[InterfaceVariable, ...]:
    return tuple(
        InterfaceVariable(
            location=decoration_value(variable, Decoration.Location),
            component=decoration_value(variable, Decoration.Component) or 0,
            builtin=decoration_value(variable, Decoration.BuiltIn),
            type=variable.data_type,
            variable=variable,
        )
        for variable in dict.fromkeys(variables)
        if variable.op == Op.Variable and variable.type.storage_class == storage_class
    )


def _known_size(declared: tuple[Instruction | int, ...]) -> tuple[int, ...] | None:
    extents = (size if isinstance(size, int) else default_bits(size) for size in declared)
    known = tuple(extent for extent in extents if extent is not None)
    return known if len(known) == 3 else None


def _packed_size(type: Type) -> int:
    if type.op == Op.TypeStruct:
        sizes = {member: _packed_size(member) for member in dict.fromkeys(type.members)}
        return sum(sizes[member] for member in type.members)
    if type.op == Op.TypeArray:
        return (default_bits(type.args[1]) or 1) * _packed_size(type.element)
    return scalar_size(type) * type.components
