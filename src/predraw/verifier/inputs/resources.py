"""Plans a buffer, an image or a sampler for each binding of a shader, and fills them with random contents."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from predraw.spirv import Decoration, Dim, ImageFormat, Instruction, Op, Type, enum_name, op_name
from predraw.spirv.calls import callee
from predraw.spirv.interface import Place
from predraw.spirv.reflection import Descriptor
from predraw.support.graphs import reachable
from predraw.verifier.addresses import ADDRESSED, MAX_ADDRESSED, TABLE_BYTES, address_of
from predraw.verifier.fields import Field, block_fields, dtype_of, fixed_size, open_stride
from predraw.verifier.inputs.aliases import Moves, image_type, moved_place
from predraw.verifier.inputs.pointers import Pointers
from predraw.verifier.inputs.values import Style, fill, random_values
from predraw.verifier.job import ADDRESS_TABLE, UNSIZED_DESCRIPTORS, BoundResource, Buffer, Image, Sampler
from predraw.verifier.request import PUSH, Inconclusive, place_name

MAX_BUFFER_BYTES = 128 << 20
_MAX_DESCRIPTORS = 4096
_MAX_TARGETS = 3
"""How many buffers an array of addresses points at, and how long a linked list is."""
_OPEN_ELEMENTS, _MIN_OPEN_BYTES, _MAX_OPEN_BYTES = 8192, 64 << 10, 192 << 10
_TEXELS = 4096
# Sides differ, so that swapped coordinates show.
_EXTENTS = {Dim.Dim1D: (32, 1, 1), Dim.Dim3D: (16, 8, 4), Dim.Cube: (8, 8, 1)}
_PLANE, _STORAGE_PLANE = (32, 16, 1), (64, 48, 1)
_PACKED_FORMATS = {
    "R11fG11fB10f": "B10G11R11_UFLOAT_PACK32",
    "Rgb10A2": "A2B10G10R10_UNORM_PACK32",
    "Rgb10a2ui": "A2B10G10R10_UINT_PACK32",
}
_ENCODINGS = {
    "f": ("SFLOAT", "f"),
    "": ("UNORM", "u"),
    "Snorm": ("SNORM", "i"),
    "i": ("SINT", "i"),
    "ui": ("UINT", "u"),
}
_SAMPLING = {"sampler", "sampled-image", "combined-image-sampler"}


class Resource(NamedTuple):
    """What to put at one binding, or in the push constants."""

    name: str
    kind: str
    length: int
    model: Buffer | Image | None
    """One element, without its contents."""
    size: int
    fields: tuple[Field, ...]
    """How to read the contents."""
    other_fields: tuple[Field, ...] = ()
    """Those of other variables at the same binding, which the contents must suit as well."""
    sampler: Sampler | None = None
    is_written: bool = False
    given: bytes | None = None
    targets: tuple[tuple[Field, tuple[int, ...]], ...] = ()
    """Each field of buffer addresses, and the addresses that its elements take in turn."""
    pointer: Type | None = None
    """For a buffer that is reached by an address, the address's type."""
    declared_at: Place | None = None
    """The binding that the shader gives it, if it had to move."""

    def generate(self, rng: np.random.Generator, style: Style) -> BoundResource:
        contents = (self._with_addresses(self._contents(rng, style), index) for index in range(self.length))
        elements = (self.model and self.model._replace(data=data) for data in contents)
        return BoundResource(self.kind, tuple(elements), self.sampler, self.is_written)

    def _with_addresses(self, data: bytearray, index: int) -> bytes:
        for field, addresses in self.targets:
            field.view(data)[...] = np.resize(np.roll(np.array(addresses, field.dtype), -index), field.shape)
        return bytes(data)

    def _contents(self, rng: np.random.Generator, style: Style) -> bytearray:
        if self.given is not None:
            return bytearray(self.given.ljust(self.size, b"\0"))
        data = bytearray(self.size)
        # Fields of aliased variables overlap, and the last one written wins. Integers go first, since any bits are a
        # valid integer. Narrow floats go last, since two finite halves also make a finite float.
        fields = (*self.other_fields, *self.fields)
        for field in sorted(fields, key=lambda field: (field.is_float, -int(field.dtype[1]))):
            if isinstance(self.model, Image) and self.model.format.startswith("D"):
                field.view(data)[...] = random_values(rng, style._replace(floats="unit"), field.dtype, field.shape)
            else:
                fill(rng, style, field, data)
        return data


def plan_resources(
    used: Sequence[Descriptor],
    declared: Iterable[Descriptor],
    push_blocks: Sequence[Type],
    given: Mapping[Place, bytes],
    moves: Moves,
    pointers: Pointers,
) -> dict[Place, Resource]:
    """A resource for each binding, and for what their addresses point at.

    Unused ones are bound too, where they can be, in case another module uses them.
    """
    views: dict[Place, list[Descriptor]] = {}
    for descriptor in used:
        views.setdefault(moved_place(descriptor, moves), []).append(descriptor)
    for descriptor in declared:
        if descriptor.kind in ("uniform-buffer", "storage-buffer", *_SAMPLING):
            views.setdefault(moved_place(descriptor, moves), [descriptor])
    resources = {}
    for place, (first, *_) in sorted(views.items(), key=lambda item: item[0]):
        if first.set == 0 and 0 <= first.binding - ADDRESS_TABLE[1] < len(moves) + 2:
            raise Inconclusive(f"it uses {place_name(first.place)}, which verify keeps for itself")
        resources[place] = _plan(first.place, views[place], given.get(place))._replace(declared_at=first.place)
    if push_blocks:
        resources[PUSH] = _plan_buffer("", "push-constants", 1, list(push_blocks), given.get(PUSH))
    _plan_targets(resources, pointers)
    if sum(resource.size * resource.length for resource in resources.values()) > 4 * MAX_BUFFER_BYTES:
        raise Inconclusive(f"its resources are past the limit of {4 * MAX_BUFFER_BYTES >> 20} MiB")
    return resources


def address_table() -> BoundResource:
    """Room for the runner to fill."""
    return BoundResource.storage(bytes(TABLE_BYTES), read_back=False)


def _plan_targets(resources: dict[Place, Resource], pointers: Pointers) -> None:
    """Add a buffer for each address, the nearest first. The lists and trees of a recursive type end in null."""
    pending: list[tuple[Place, tuple[Type, ...]]] = [(place, ()) for place in resources]
    added: list[Place] = []
    for place, ancestors in pending:
        resource, targets = resources[place], []
        fields = [pointers.as_address(field) or field for field in (*resource.fields, *resource.other_fields)]
        for field in fields:
            if (pointer := field.pointer) is None or pointer not in pointers.values:
                continue
            count = 1 if pointer in ancestors else min(math.prod(field.shape) * resource.length, _MAX_TARGETS)
            count = 0 if ancestors.count(pointer) >= _MAX_TARGETS else min(count, MAX_ADDRESSED - len(added))
            places = [(ADDRESSED, len(added) + index) for index in range(count)]
            block = pointers.target(pointer)
            for index, target in enumerate(places):
                name = "".join(field.name) + (f"[{index}]" if count > 1 else "")
                planned = _plan_buffer(f"{resource.name}.{name}".lstrip("."), "storage-buffer", 1, [block], None)
                resources[target] = planned._replace(is_written=not _is_read_only(block), pointer=pointer)
                pending.append((target, (*ancestors, pointer)))
            if not places and pointer not in ancestors:
                places = [other for other in added if resources[other].pointer is pointer][:1]
            added += places[:count]
            targets.append((field, tuple(map(address_of, places)) or (0,)))
        resources[place] = resource._replace(fields=tuple(fields[: len(resource.fields)]), targets=tuple(targets))


def _plan(place: Place, views: list[Descriptor], given: bytes | None) -> Resource:
    # Of several variables at one binding, one that is written goes first: its type decides how outputs are compared.
    views = sorted(views, key=lambda view: not _reaches(view.variable, "Store", "Atomic"))
    first = views[0]
    name = first.variable.name or first.type.name
    length = max(descriptor.length or UNSIZED_DESCRIPTORS for descriptor in views)
    if length > _MAX_DESCRIPTORS:
        raise Inconclusive(f"{place_name(place)} has more than {_MAX_DESCRIPTORS} descriptors")
    if first.kind in ("uniform-buffer", "storage-buffer"):
        resource = _plan_buffer(name, first.kind, length, [descriptor.type for descriptor in views], given)
        is_read_only = all(view.variable.has(Decoration.NonWritable) or _is_read_only(view.type) for view in views)
        return resource._replace(is_written=first.kind == "storage-buffer" and not is_read_only)
    compares = any(_reaches(descriptor.variable, "Dref") for descriptor in views)
    if first.kind == "sampler":
        return Resource(name, first.kind, length, None, 0, (), sampler=Sampler(compare=compares))
    if image_type(first).op != Op.TypeImage or first.kind == "input-attachment":
        raise Inconclusive(f"{place_name(place)} is an {first.kind.replace('-', ' ')}, which verify cannot supply")
    kind = first.kind
    model, size, field = _plan_texels(image_type(first), kind, compares, given)
    sampler = Sampler(field.is_float, compares) if kind == "combined-image-sampler" else None
    given = given if isinstance(model, Buffer) else None
    return Resource(name, kind, length, model, size, (field,), (), sampler, kind.startswith("storage"), given)


def _plan_buffer(name: str, kind: str, length: int, blocks: list[Type], given: bytes | None) -> Resource:
    stride = max(map(open_stride, blocks))
    room = max(4 * stride, min(max(_OPEN_ELEMENTS * stride, _MIN_OPEN_BYTES), _MAX_OPEN_BYTES)) if stride else 0
    fixed = max(map(fixed_size, blocks))
    size = max(fixed, len(given)) if given is not None else fixed + (room if kind == "storage-buffer" else room and 128)
    if size > MAX_BUFFER_BYTES:
        raise Inconclusive(f"the buffer {name} is past the limit of {MAX_BUFFER_BYTES >> 20} MiB")
    size = max(4, size + -size % 4)
    fields, *others = (block_fields(block, size) for block in blocks)
    other_fields = tuple(field for aliased in others for field in aliased)
    return Resource(name, kind, length, Buffer(b""), size, tuple(fields), other_fields, given=given)


def _plan_texels(type: Type, kind: str, compares: bool, given: bytes | None) -> tuple[Buffer | Image, int, Field]:
    dimension, _, arrayed, multisampled = type.literals[:4]
    format, dtype, channels = ("D32_SFLOAT", "f4", 1) if compares else _texel_format(type, kind)
    scalar = int(dtype[1])
    texel = scalar * channels
    field = Field(("texel", "", ""), dtype, 0, strides=(texel, scalar))
    if dimension == Dim.Buffer:
        count = _TEXELS if given is None else max(1, -(-len(given) // texel))
        return Buffer(b"", format), count * texel, field._replace(shape=(count, channels))
    is_storage = kind == "storage-image"
    if is_storage and multisampled:
        raise Inconclusive("it has a multisampled storage image, which verify cannot read back")
    extent = _EXTENTS.get(dimension, _STORAGE_PLANE if is_storage else _PLANE)
    view = {Dim.Dim1D: "1D", Dim.Dim3D: "3D", Dim.Cube: "CUBE"}.get(dimension, "2D") + "_ARRAY" * arrayed
    layers = (6 if dimension == Dim.Cube else 1) * (3 if arrayed else 1)
    levels = 1 if is_storage or multisampled else max(extent).bit_length()
    image = Image(b"", format, view, extent, texel, layers, levels, 4 if multisampled else 1)
    count = 1 if multisampled else layers * sum(math.prod(image.level_extent(level)) for level in range(levels))
    return image, count * texel, field._replace(shape=(count, channels), is_open=True)


def _texel_format(image: Type, kind: str) -> tuple[str, str, int]:
    """Vulkan's name for an image's format, and the type and number of its channels."""
    declared = enum_name(ImageFormat, image.literals[5]) if kind.startswith("storage") else ""
    if declared in _PACKED_FORMATS:
        return _PACKED_FORMATS[declared], "u4", 1
    implied = f"{'R' if image.element.width == 64 else 'Rgba'}{max(32, image.element.width)}"
    implied += {"f": "f", "i": "i", "u": "ui"}[dtype_of(image.element)[0]]
    pattern = re.compile(r"(Rgba|Rg|R)(\d+)(f|Snorm|i|ui|)")
    match = pattern.fullmatch(declared) or pattern.fullmatch(implied)
    assert match is not None
    channels, bits, (encoding, letter) = match[1].upper(), int(match[2]), _ENCODINGS[match[3]]
    return "".join(f"{channel}{bits}" for channel in channels) + f"_{encoding}", f"{letter}{bits // 8}", len(channels)


def _is_read_only(block: Type) -> bool:
    return all(block.has(Decoration.NonWritable, member) for member in range(block.length or 0))


def _reaches(variable: Instruction, *words: str) -> bool:
    """Whether a pointer or a handle from `variable` is used by an instruction with such a word in its name."""
    names = (op_name(user.op) for value in reachable([variable], _derived) for user in value.users)
    return any(word in name for name in names for word in words)


def _derived(value: Instruction) -> Iterator[Instruction]:
    """The pointers and handles that are made from `value`, and the parameters that it is passed as."""
    for user in value.users:
        if user.op == Op.FunctionCall:
            passed = zip(callee(user).parameters, user.args[1:], strict=False)
            yield from (parameter for parameter, arg in passed if arg is value)
        elif user.type.op in (Op.TypePointer, Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage):
            yield user
