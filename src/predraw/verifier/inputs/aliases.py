"""Gives bindings of their own to resources that share a number, but that no one descriptor could serve.

HLSL's `b0`, `t0` and `s0` all become binding 0, and a bindless shader views one array as 2D, 3D and cube textures.
"""

from collections.abc import Hashable, Iterable, Mapping

from predraw.spirv import Decoration, Module, Op, StorageClass, Type
from predraw.spirv.interface import Place
from predraw.spirv.reflection import Descriptor, descriptor_of
from predraw.verifier.fields import dtype_of
from predraw.verifier.job import FIRST_MOVED

Moves = Mapping[tuple[Place, Hashable], Place]
"""The new place of the resources of one form at one binding."""


def image_type(descriptor: Descriptor) -> Type:
    return descriptor.type.element if descriptor.type.op == Op.TypeSampledImage else descriptor.type


def plan_moves(descriptors: Iterable[Descriptor]) -> Moves:
    """Buffers keep their binding before images do, and uniform ones first, since manifests and users name those."""
    kept: dict[Place, Hashable] = {}
    moves: dict[tuple[Place, Hashable], Place] = {}
    for descriptor in sorted(descriptors, key=lambda one: (one.kind != "uniform-buffer", one.kind != "storage-buffer")):
        if kept.setdefault(descriptor.place, _form(descriptor)) != _form(descriptor):
            moves.setdefault((descriptor.place, _form(descriptor)), (0, FIRST_MOVED + len(moves)))
    return moves


def moved_place(descriptor: Descriptor, moves: Moves) -> Place:
    return moves.get((descriptor.place, _form(descriptor)), descriptor.place)


def apply_moves(module: Module, moves: Moves) -> None:
    kinds = (Decoration.DescriptorSet, Decoration.Binding)
    storage = (StorageClass.UniformConstant, StorageClass.Uniform, StorageClass.StorageBuffer)
    for descriptor in filter(None, map(descriptor_of, module.variables(*storage) if moves else ())):
        variable, place = descriptor.variable, moved_place(descriptor, moves)
        variable.decorations = tuple(entry for entry in variable.decorations if entry.kind not in kinds)
        for kind, number in zip(kinds, place, strict=True):
            variable.decorate(kind, number)


def _form(descriptor: Descriptor) -> Hashable:
    """Equal for variables that can share a descriptor."""
    image = image_type(descriptor)
    return (
        (descriptor.kind, dtype_of(image.element), image.literals[:6]) if image.op == Op.TypeImage else descriptor.kind
    )
