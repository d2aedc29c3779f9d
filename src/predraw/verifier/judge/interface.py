"""Checks that an application could use the optimized module wherever it used the original."""

from collections.abc import Iterable, Iterator
from typing import NoReturn

from predraw.host.manifest import Manifest
from predraw.spirv import Decoration, Op, Type
from predraw.spirv.reflection import Descriptor, EntryPoint, Reflection
from predraw.verifier.inputs.fields import Field, block_fields, dtype_of, fixed_size, open_stride
from predraw.verifier.inputs.resources import image_type
from predraw.verifier.inputs.slots import Slot, slots_of
from predraw.verifier.request import PUSH, InterfaceMismatch, place_name

_INTERPOLATION = {Decoration.Flat, Decoration.NoPerspective, Decoration.Centroid, Decoration.Sample}


def match_entry_points(original: Reflection, optimized: Reflection, manifest: Manifest | None) -> list[int]:
    """For each of the original's entry points, the index of the optimized one. Raises `InterfaceMismatch`.

    The optimized module may drop what it does not use, and add built-in inputs and the manifest's resources.
    """
    old, new = ([(entry.stage, entry.name) for entry in each.entry_points] for each in (original, optimized))
    for verb, these, those in (("lacks", old, new), ("adds", new, old)):
        for stage, name in these:
            if (stage, name) not in those:
                _refuse(f"{verb} the {stage} entry point {name}")
    _check_descriptors(original, optimized, manifest)
    _check_constants(original, optimized)
    indices = [new.index(key) for key in old]
    for entry, index in zip(original.entry_points, indices, strict=True):
        _check_entry_point(entry, optimized.entry_points[index], original.push_blocks, manifest)
    return indices


def _refuse(what: str) -> NoReturn:
    raise InterfaceMismatch(f"the interfaces differ: the optimized shader {what}")


def _check_descriptors(original: Reflection, optimized: Reflection, manifest: Manifest | None) -> None:
    added = {(each.set, each.binding): each.descriptor for each in (manifest.resources if manifest else ())}
    for entry in original.entry_points:
        for each in entry.descriptors:
            if each.place in added:
                where = place_name(each.place)
                raise InterfaceMismatch(f"the manifest puts a resource at {where}, which the original uses")
    for new in optimized.descriptors:
        place = new.place
        where = place_name(place)
        olds = [each for each in original.descriptors if each.place == place]
        if added.get(place) == new.kind:
            continue
        if not olds:
            listed = f"the manifest has a {added[place]}" if place in added else "no manifest lists it"
            _refuse(f"adds a {new.kind} at {where}, and {listed}")
        alike = [each for each in olds if _shape(each) == _shape(new)]
        if not alike:
            _refuse(f"has {_shape(new)} at {where}, where the original has {_shape(olds[0])}")
        if new.type.op == Op.TypeStruct:
            _check_members([each.type for each in alike], new.type, where, ())


def _shape(descriptor: Descriptor) -> str:
    text = f"a {descriptor.kind}"
    if (image := image_type(descriptor)).op == Op.TypeImage:
        dimension, _, arrayed, multisampled, _, format = image.literals[:6]
        text += (
            f" ({dtype_of(image.element)[0]}32, Dim {dimension}, Arrayed {arrayed}, MS {multisampled}, format {format})"
        )
    return text if descriptor.length == 1 else f"{text} array of length {descriptor.length or 'unknown'}"


def _check_members(olds: list[Type], new: Type, where: str, granted: Iterable[range]) -> None:
    known = {_placement(field) for old in olds for field in _fields(old)}
    for field in _fields(new):
        if _placement(field) not in known and not any(field.offset in each for each in granted):
            name = "[]".join(field.name).removesuffix("[]")
            _refuse(f"has {name} at offset {field.offset} of {where}, where the original has no such member")


def _fields(block: Type) -> list[Field]:
    return block_fields(block, fixed_size(block) + 2 * open_stride(block) + 16)


def _placement(field: Field) -> tuple[object, ...]:
    return field.offset, field.is_float, field.dtype[1], field.strides


def _check_constants(original: Reflection, optimized: Reflection) -> None:
    for new in optimized.specialization:
        olds = [each for each in original.specialization if each.id == new.id]
        if not olds:
            _refuse(f"adds the specialization constant {new.id}")
        if all(
            (each.size, each.type.is_float, each.default) != (new.size, new.type.is_float, new.default) for each in olds
        ):
            _refuse(f"changes the type or the default of the specialization constant {new.id}")


def _check_entry_point(
    old: EntryPoint, new: EntryPoint, push_blocks: Iterable[Type], manifest: Manifest | None
) -> None:
    if old.workgroup_size != new.workgroup_size and old.workgroup_size and new.workgroup_size:
        sizes = ("x".join(map(str, each)) for each in (new.workgroup_size, old.workgroup_size))
        _refuse("has a workgroup of {}, where the original has {}".format(*sizes))
    if new.push_constants is not None:
        pushed = [each for each in (manifest.resources if manifest else ()) if each.offset is not None]
        granted = [range(each.offset or 0, (each.offset or 0) + each.size) for each in pushed]
        # Granted push constants join the module's own block, even one that it did not use.
        olds = [old.push_constants] if old.push_constants else list(push_blocks if granted else ())
        _check_members(olds, new.push_constants, place_name(PUSH), granted)
    if old.stage not in ("vertex", "fragment"):
        return
    inputs = [slot for slot in slots_of(new.inputs) if not slot.is_builtin]
    old_outputs, outputs = slots_of(old.outputs), slots_of(new.outputs)
    for fault in (*_strangers("input", slots_of(old.inputs), inputs), *_strangers("output", old_outputs, outputs)):
        _refuse(fault)
    kept = {slot.key for slot in outputs}
    for slot in old_outputs:
        uses = (
            user
            for user in slot.variable.users
            if user.op != Op.AccessChain or slot.path[:1] == (user.args[1].integer,)
        )
        if slot.key not in kept and (any(uses) if slot.path else slot.variable.users):
            _refuse(f"lacks the output {slot.title}")


def _strangers(kind: str, olds: list[Slot], news: list[Slot]) -> Iterator[str]:
    known = {slot.key: _signature(slot) for slot in olds}
    for slot in news:
        if slot.key not in known:
            yield f"adds the {kind} {slot.title}"
        elif known[slot.key] != _signature(slot):
            yield f"changes the type or the interpolation of the {kind} {slot.title}"


def _signature(slot: Slot) -> tuple[object, ...]:
    modes = sorted(each.kind for each in slot.variable.decorations if each.kind in _INTERPOLATION)
    return dtype_of(slot.type), slot.type.components, modes
