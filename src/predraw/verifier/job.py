"""One dispatch or draw with everything that it reads, as plain data that can be sent to a worker."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from predraw.spirv.interface import Place

CLEAR_WORD = 0x7E5A5A5A
"""What attachments hold before a draw. As a float it is finite, and far from anything that shaders compute."""
CLEAR_DEPTH = 0.9990234375
UNSIZED_DESCRIPTORS = 17
"""The length of a descriptor array that has none. It is a prime, so that a masked index gives another descriptor."""
ADDRESS_TABLE: Place = (0, 4096)
"""A storage buffer that the runner fills with where the addressed buffers are."""
DRAW_PARAMETERS: Place = (0, 4097)
"""A storage buffer that holds a draw's `parameters`."""
FIRST_MOVED = 4098
"""From here, set 0 holds the resources that cannot stay at their own binding."""


class ShaderStage(NamedTuple):
    spirv: bytes
    entry: str
    stage: str
    loaded_constants: frozenset[int] = frozenset()
    """The specialization constants that it reads from a buffer instead, so that one pipeline serves all values."""


class Buffer(NamedTuple):
    data: bytes
    format: str = ""
    """A texel buffer's format, as in `R32G32B32A32_SFLOAT`."""


class Image(NamedTuple):
    """`data` holds each level in turn, and in it each layer. With several samples it is one texel for them all."""

    data: bytes
    format: str
    view: str
    """Vulkan's view type, as in `2D` or `CUBE_ARRAY`."""
    extent: tuple[int, int, int]
    texel_bytes: int
    layers: int = 1
    levels: int = 1
    samples: int = 1

    def level_extent(self, level: int) -> tuple[int, int, int]:
        width, height, depth = (max(1, size >> level) for size in self.extent)
        return width, height, depth


class Alias(NamedTuple):
    """The buffer of another binding, bound a second time."""

    place: Place


class Sampler(NamedTuple):
    linear: bool = True
    compare: bool = False


class BoundResource(NamedTuple):
    kind: str
    """Vulkan's descriptor type, as in `storage-buffer`."""
    elements: tuple[Buffer | Image | Alias | None, ...]
    """One for each descriptor of an array. A lone sampler has None."""
    sampler: Sampler | None = None
    read_back: bool = False

    @staticmethod
    def storage(data: bytes, read_back: bool = True) -> "BoundResource":
        return BoundResource("storage-buffer", (Buffer(data),), read_back=read_back)

    @property
    def contents(self) -> tuple[bytes, ...]:
        return tuple(getattr(element, "data", b"") for element in self.elements)


class Dispatch(NamedTuple):
    groups: tuple[int, int, int]
    times: int = 1
    """With no barrier in between."""


class Attribute(NamedTuple):
    location: int
    format: str
    offset: int


class Draw(NamedTuple):
    """Triangles, drawn into attachments of size `extent`. Without one they are not rasterized."""

    vertex_data: bytes
    stride: int
    attributes: tuple[Attribute, ...]
    vertices: int
    instances: int = 1
    extent: tuple[int, int] | None = None
    colors: tuple[str, ...] = ()
    """The format of each colour attachment, of up to 16 bytes a texel. An empty one leaves its location unused."""
    first_instance: int = 0
    view: int = 0
    draw_index: int = 0
    sample: int = 0
    """A run is of one view, draw and sample, whose numbers a shader reads from `parameters` in place of built-ins."""
    patch_size: int = 0
    """The vertices of a patch, if it is tessellated."""
    topology: str = "TRIANGLE_LIST"
    has_depth: bool = True
    is_blended: bool = False
    """Whether the attachments of a UNORM format add up what is drawn."""

    @property
    def parameters(self) -> bytes:
        coverage = 1 << self.sample | self.draw_index * 5 & 15
        return struct.pack("<5I", self.first_instance, self.view, self.draw_index, self.sample, coverage)


class Job(NamedTuple):
    shaders: tuple[ShaderStage, ...]
    """A compute shader, a vertex shader, or the stages from a vertex to a fragment shader."""
    command: Dispatch | Draw
    bindings: Mapping[Place, BoundResource]
    """Those in the set `ADDRESSED` have an address in place of a descriptor."""
    push: bytes
    specialization: Mapping[int, bytes]
    preamble: ShaderStage | None = None
    """A compute shader that runs first, for one workgroup, with the same resources."""

    def with_buffer(self, place: Place, data: bytes) -> "Job":
        """This job with one more storage buffer, which is read back."""
        return self._replace(bindings={**self.bindings, place: BoundResource.storage(data)})


class Results(NamedTuple):
    bindings: Mapping[Place, tuple[bytes, ...]]
    """The contents of each element of the bindings that are read back."""
    colors: tuple[bytes, ...] = ()
    depth: bytes = b""


class Duration(NamedTuple):
    """Seconds on the device."""

    preamble: float
    command: float
