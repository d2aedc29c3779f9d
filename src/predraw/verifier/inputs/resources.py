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
from predraw.verifier.fields import Field, block_fields, dtype_of, fixed_size, open_stride
from predraw.verifier.inputs.values import Style, fill, random_values
from predraw.verifier.job import BoundResource, Buffer, Image, Sampler
from predraw.verifier.request import PUSH, Inconclusive, place_name

MAX_BUFFER_BYTES = 128 << 20
_MAX_DESCRIPTORS = 4096
_RUNTIME_DESCRIPTORS = 16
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

    def generate(self, rng: np.random.Generator, style: Style) -> BoundResource:
        elements = (self.model and self.model._replace(data=self._contents(rng, style)) for _ in range(self.length))
        return BoundResource(self.kind, tuple(elements), self.sampler, self.is_written)

    def _contents(self, rng: np.random.Generator, style: Style) -> bytes:
        if self.given is not None:
            return self.given.ljust(self.size, b"\0")
        data = bytearray(self.size)
        # Fields of aliased variables overlap, and the last one written wins. Integers go first, since any bits are a
        # valid integer. Narrow floats go last, since two finite halves also make a finite float.
        fields = (*self.other_fields, *self.fields)
        for field in sorted(fields, key=lambda field: (field.is_float, -int(field.dtype[1]))):
            if isinstance(self.model, Image) and self.model.format.startswith("D"):
                field.view(data)[...] = random_values(rng, style._replace(floats="unit"), field.dtype, field.shape)
            else:
                fill(rng, style, field, data)
        return bytes(data)


def plan_resources(
    used: Sequence[Descriptor], declared: Iterable[Descriptor], push: Type | None, given: Mapping[Place, bytes]
) -> dict[Place, Resource]:
    """A resource for each binding. Unused ones are bound too, where they can be, in case another module uses them."""
    views: dict[Place, list[Descriptor]] = {}
    for descriptor in used:
        views.setdefault(descriptor.place, []).append(descriptor)
    for descriptor in declared:
        if descriptor.kind in ("uniform-buffer", "storage-buffer", *_SAMPLING):
            views.setdefault(descriptor.place, [descriptor])
    resources = {place: _plan(place, views[place], given.get(place)) for place in sorted(views)}
    if push is not None:
        resources[PUSH] = _plan_buffer("", "push-constants", 1, [push], given.get(PUSH))
    if sum(resource.size * resource.length for resource in resources.values()) > 4 * MAX_BUFFER_BYTES:
        raise Inconclusive(f"its resources are past the limit of {4 * MAX_BUFFER_BYTES >> 20} MiB")
    return resources


def image_type(descriptor: Descriptor) -> Type:
    return descriptor.type.element if descriptor.type.op == Op.TypeSampledImage else descriptor.type


def _plan(place: Place, views: list[Descriptor], given: bytes | None) -> Resource:
    # Of several variables at one binding, one that is written goes first: its type decides how outputs are compared.
    views = sorted(views, key=lambda view: (not _reaches(view.variable, "Store", "Atomic"), view.kind == "sampler"))
    first = views[0]
    name = first.variable.name or first.type.name
    length = max(descriptor.length or _RUNTIME_DESCRIPTORS for descriptor in views)
    if length > _MAX_DESCRIPTORS:
        raise Inconclusive(f"{place_name(place)} has more than {_MAX_DESCRIPTORS} descriptors")
    if first.kind in ("uniform-buffer", "storage-buffer"):
        resource = _plan_buffer(name, first.kind, length, [descriptor.type for descriptor in views], given)
        return resource._replace(is_written=first.kind == "storage-buffer" and not all(map(_is_read_only, views)))
    compares = any(_reaches(descriptor.variable, "Dref") for descriptor in views)
    if first.kind == "sampler":
        return Resource(name, first.kind, length, None, 0, (), sampler=Sampler(compare=compares))
    if image_type(first).op != Op.TypeImage or first.kind == "input-attachment":
        raise Inconclusive(f"{place_name(place)} is an {first.kind.replace('-', ' ')}, which verify cannot supply")
    is_combined = any(descriptor.kind in ("sampler", "combined-image-sampler") for descriptor in views)
    kind = "combined-image-sampler" if is_combined else first.kind
    model, size, field = _plan_texels(image_type(first), kind, compares, given)
    sampler = Sampler(field.is_float, compares) if is_combined else None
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


def _is_read_only(descriptor: Descriptor) -> bool:
    members = range(descriptor.type.length or 0)
    return descriptor.variable.has(Decoration.NonWritable) or all(
        descriptor.type.has(Decoration.NonWritable, member) for member in members
    )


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
