"""Checks that an application could use the optimized module wherever it used the original."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NoReturn

from predraw.analysis.memory import without_arrays
from predraw.host.manifest import Manifest, Resource
from predraw.spirv import Decoration, ExecutionMode, Function, Instruction, Module, Op, Type, enum_name
from predraw.spirv.layout import Placed
from predraw.spirv.reflection import Descriptor, EntryPoint, Reflection
from predraw.verifier.fields import Field, block_fields, dtype_of, fixed_size, open_stride
from predraw.verifier.inputs.aliases import image_type
from predraw.verifier.request import PUSH, InterfaceMismatch, VaryingMismatch, place_name
from predraw.verifier.varyings import Varying, varyings_of

_INTERPOLATION = {Decoration.Flat, Decoration.NoPerspective, Decoration.Centroid, Decoration.Sample}
_SIZES = (ExecutionMode.LocalSize, ExecutionMode.LocalSizeId)
"""A workgroup's size has several spellings, so it is compared apart."""
_GUARANTEES = (ExecutionMode.SubgroupUniformControlFlowKHR, ExecutionMode.MaximallyReconvergesKHR)
"""These only settle what was left open, so they may be added."""


def match_entry_points(
    original: Reflection, optimized: Reflection, manifest: Manifest | None, is_linked: bool = False
) -> list[int]:
    """For each of the original's entry points, the index of the optimized one. Raises `InterfaceMismatch`.

    The optimized module may drop what it does not use, and add built-in inputs and the manifest's resources. Where it
    `is_linked`, what passes between the stages may change too.
    """
    old, new = ([(entry.stage, entry.name) for entry in module.entry_points] for module in (original, optimized))
    for verb, these, those in (("lacks", old, new), ("adds", new, old)):
        for stage, name in these:
            if (stage, name) not in those:
                _refuse(f"{verb} the {stage} entry point {name}")
    _check_descriptors(original, optimized, manifest)
    _check_constants(original, optimized)
    indices = [new.index(key) for key in old]
    for entry, index in zip(original.entry_points, indices, strict=True):
        _check_entry_point(entry, optimized.entry_points[index], original.push_blocks, manifest)
        _check_invariants(entry, optimized.entry_points[index])
        if entry.stage in ("vertex", "fragment"):
            _check_stage_varyings(entry, optimized.entry_points[index], is_linked)
    return indices


def check_modes(original: Module, optimized: Module, indices: Sequence[int]) -> None:
    """Raise `InterfaceMismatch` for a change of execution modes. `indices` are from `match_entry_points`."""
    for entry, index in zip(original.entry_points, indices, strict=True):
        old, new = _modes(original, entry.function), _modes(optimized, optimized.entry_points[index].function)
        added = {mode for mode in new - old if mode[0] not in _GUARANTEES}
        for verb, modes in (("drops", old - new), ("adds", added)):
            for kind, *literals in sorted(modes):
                _refuse(" ".join([verb, "the execution mode", enum_name(ExecutionMode, kind), *map(str, literals)]))


def _modes(module: Module, function: Function) -> set[tuple[int, ...]]:
    own = (mode for mode in module.modes if mode.function is function and mode.kind not in _SIZES)
    return {(mode.kind, *mode.literals, *map(_number, mode.ids)) for mode in own}


def _number(operand: Instruction) -> int:
    """Of a mode's operand, which is a constant or a type."""
    return operand.width if isinstance(operand, Type) else operand.integer or 0


def unfed_input(earlier: EntryPoint, fragment: EntryPoint) -> str | None:
    """An input of a fragment shader that the stage before it does not declare, with which no pipeline is valid."""
    outputs = {varying.key: dtype_of(varying.type) for varying in varyings_of(earlier.outputs)}
    inputs = (varying for varying in varyings_of(fragment.inputs) if not varying.is_builtin and varying.variable.users)
    return next((varying.title for varying in inputs if outputs.get(varying.key) != dtype_of(varying.type)), None)


def _refuse(what: str, error: type[InterfaceMismatch] = InterfaceMismatch) -> NoReturn:
    raise error(f"the interfaces differ: the optimized shader {what}")


def _check_descriptors(original: Reflection, optimized: Reflection, manifest: Manifest | None) -> None:
    buffers = [listed for listed in (manifest.resources if manifest else ()) if not listed.is_push]
    added = {(listed.set, listed.binding): listed.descriptor for listed in buffers if listed.offset is None}
    rows = (preamble.rows for preamble in (manifest.all_preambles if manifest else ()))
    added |= {(listed.set, listed.binding): "storage-buffer" for listed in rows if listed}
    tails = {(listed.set, listed.binding): [_span(listed)] for listed in buffers if listed.offset is not None}
    for entry in original.entry_points:
        for descriptor in entry.descriptors:
            if descriptor.place in added:
                where = place_name(descriptor.place)
                raise InterfaceMismatch(f"the manifest puts a resource at {where}, which the original uses")
            if any(tail.start < fixed_size(descriptor.type) for tail in tails.get(descriptor.place, ())):
                where = place_name(descriptor.place)
                raise InterfaceMismatch(f"the manifest puts a resource over members of the original's block at {where}")
    for new in optimized.descriptors:
        place = new.place
        where = place_name(place)
        olds = [descriptor for descriptor in original.descriptors if descriptor.place == place]
        if added.get(place) == new.kind:
            continue
        if not olds:
            listed = f"the manifest has a {added[place]}" if place in added else "no manifest lists it"
            _refuse(f"adds a {new.kind} at {where}, and {listed}")
        alike = [old for old in olds if _shape(old) == _shape(new)]
        if not alike:
            _refuse(f"has {_shape(new)} at {where}, where the original has {_shape(olds[0])}")
        if new.type.op == Op.TypeStruct:
            _check_members([old.type for old in alike], new.type, where, tails.get(place, ()))


def _span(resource: Resource) -> range:
    return range(resource.offset or 0, (resource.offset or 0) + resource.size)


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
    end = max((Placed(old).end for old in olds), default=0)
    for field in _fields(new):
        # `--portable` fills the gap before what was granted with words.
        is_added = any(
            field.offset in span or (end <= field.offset < span.start and not field.is_float) for span in granted
        )
        if _placement(field) not in known and not is_added:
            name = "[]".join(field.name).removesuffix("[]")
            _refuse(f"has {name} at offset {field.offset} of {where}, where the original has no such member")


def _fields(block: Type) -> list[Field]:
    return block_fields(block, fixed_size(block) + 2 * open_stride(block) + 16)


def _placement(field: Field) -> tuple[object, ...]:
    return field.offset, field.is_float, field.dtype[1], field.strides


def _check_constants(original: Reflection, optimized: Reflection) -> None:
    for new in optimized.specialization:
        olds = [constant for constant in original.specialization if constant.id == new.id]
        if not olds:
            _refuse(f"adds the specialization constant {new.id}")
        if all(
            (old.size, old.type.is_float, old.default) != (new.size, new.type.is_float, new.default) for old in olds
        ):
            _refuse(f"changes the type or the default of the specialization constant {new.id}")


def _check_entry_point(
    old: EntryPoint, new: EntryPoint, push_blocks: Iterable[Type], manifest: Manifest | None
) -> None:
    if old.workgroup_size != new.workgroup_size and old.workgroup_size and new.workgroup_size:
        sizes = ("x".join(map(str, size)) for size in (new.workgroup_size, old.workgroup_size))
        _refuse("has a workgroup of {}, where the original has {}".format(*sizes))
    if new.push_constants is not None:
        granted = [_span(resource) for resource in (manifest.resources if manifest else ()) if resource.is_push]
        # Granted push constants join the module's own block, even one that it did not use.
        olds = [old.push_constants] if old.push_constants else list(push_blocks if granted else ())
        _check_members(olds, new.push_constants, place_name(PUSH), granted)


def _check_invariants(old: EntryPoint, new: EntryPoint) -> None:
    if old.stage in ("vertex", "tessellation-evaluation", "geometry", "fragment"):
        invariants = {varying.key for varying in varyings_of(old.outputs) if varying.has(Decoration.Invariant)}
        for varying in varyings_of(new.outputs):
            if varying.key in invariants and not varying.has(Decoration.Invariant):
                _refuse(f"drops Invariant from {varying.title}")
    # The other stages' outputs are arrays of vertices, which have no keys.
    elif _has_invariant(old) and not _has_invariant(new):
        _refuse("drops Invariant from its outputs")


def _has_invariant(entry: EntryPoint) -> bool:
    owners = (owner for output in entry.outputs for owner in (output.variable, without_arrays(output.type)))
    return any(decoration.kind == Decoration.Invariant for owner in owners for decoration in owner.decorations)


def _check_stage_varyings(old: EntryPoint, new: EntryPoint, is_linked: bool) -> None:
    inputs = [varying for varying in varyings_of(new.inputs) if not varying.is_builtin]
    old_outputs, outputs = varyings_of(old.outputs), varyings_of(new.outputs)
    kept = {varying.key for varying in outputs}
    faults = [*_changes("input", varyings_of(old.inputs), inputs), *_changes("output", old_outputs, outputs)]
    for varying in old_outputs:
        is_used = any(
            user.op != Op.AccessChain or not varying.path or user.args[1].integer == varying.path[0]
            for user in varying.variable.users
        )
        if varying.key not in kept and is_used:
            faults.append(("output", varying, f"lacks the output {varying.title}"))
    for kind, varying, fault in faults:
        is_inner = not varying.is_builtin and (kind == "output") == (old.stage == "vertex")
        if not (is_inner and is_linked):
            _refuse(fault, VaryingMismatch if is_inner else InterfaceMismatch)


def _changes(kind: str, olds: list[Varying], news: list[Varying]) -> Iterator[tuple[str, Varying, str]]:
    known = {varying.key: _signature(varying) for varying in olds}
    for varying in news:
        if varying.key not in known:
            yield kind, varying, f"adds the {kind} {varying.title}"
        elif known[varying.key] != _signature(varying):
            yield kind, varying, f"changes the type or the interpolation of the {kind} {varying.title}"


def _signature(varying: Varying) -> tuple[object, ...]:
    modes = sorted(filter(varying.has, _INTERPOLATION))
    return dtype_of(varying.type), varying.type.components, modes
