"""The plan in the form that the native layer reads, which leaves it nothing to decide. `native/plan.cpp` is the reader.

The file is little-endian words. A list is its length and then its items, and a record is its fields in order.
"""

import hashlib
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from predraw.spirv import Decoration, Instruction, Op, decode, encode
from predraw.spirv.ir import ACCESS_CHAINS
from predraw.spirv.reflection import Descriptor, reflect
from predraw.support.errors import PredrawError

VERSION = 1
_MAGIC = b"DPLN"
_LARGEST_WORD = 0xFFFFFFFF

Ranges = tuple[tuple[int, int], ...]
"""Offsets and lengths, in bytes."""


class Word(NamedTuple):
    """The value that a variant expects at a byte offset."""

    offset: int
    value: int
    place: tuple[int, int, int] | None = None
    """A buffer's set, binding and array element. None for the push constants."""
    mask: int = _LARGEST_WORD


class Input(NamedTuple):
    """A uniform or storage buffer that a preamble reads."""

    set: int
    binding: int
    ranges: Ranges
    element: int = 0


class NativePreamble(NamedTuple):
    module: bytes
    """The manifest's `spirv` form. It is given no specialization."""
    inputs: tuple[Input, ...]
    push_ranges: Ranges = ()


class NativeVariant(NamedTuple):
    """A draw gets the first variant whose conditions hold. Its storage is in the set after the program's last."""

    modules: Mapping[int, bytes]
    """By `VkShaderStageFlagBits`. The other stages keep the original."""
    push_guard: tuple[Word, ...] = ()
    """What the push constants must hold, which the layer tests while recording."""
    checks: tuple[Word, ...] = ()
    """What the shader tests for itself. The layer samples how often that holds."""
    min_work: int = 0
    """The fewest vertices or workgroups that pay."""
    tables: bytes = b""
    """The storage buffer at binding 0."""
    uniforms: bytes = b""
    """The first contents of the uniform buffer at binding 1."""
    preamble: NativePreamble | None = None


class NativePipeline(NamedTuple):
    device: str
    id: str
    stage_keys: tuple[str, ...]
    variants: tuple[NativeVariant, ...]


def encode_plan(pipelines: Sequence[NativePipeline]) -> bytes:
    body = _list(map(_pipeline, pipelines))
    return _MAGIC + _words(VERSION) + hashlib.sha256(body).hexdigest().encode() + body


def _pipeline(pipeline: NativePipeline) -> bytes:
    names = _digest(pipeline.device) + _digest(pipeline.id) + _list(map(_digest, pipeline.stage_keys))
    return names + _list(map(_variant, pipeline.variants))


def _variant(variant: NativeVariant) -> bytes:
    if any(word.place for word in variant.push_guard):
        raise PredrawError("only push constants can pick a variant")
    if variant.preamble and not variant.uniforms:
        raise PredrawError("a preamble has no buffer for its results")
    return b"".join(
        (
            _list(_words(stage) + _blob(module) for stage, module in sorted(variant.modules.items())),
            _list(map(_expected, variant.push_guard)),
            _list(_expected(word) for word in variant.checks if not word.place),
            _list(_expected(word) for word in variant.checks if word.place),
            _words(min(variant.min_work, _LARGEST_WORD)),
            _blob(variant.tables),
            _blob(variant.uniforms),
            _list([_preamble(variant.preamble)] if variant.preamble else []),
        )
    )


def _expected(word: Word) -> bytes:
    return _words(*(word.place or (0, 0, 0)), word.offset, word.value, word.mask)


def _preamble(preamble: NativePreamble) -> bytes:
    """Moves the descriptors to set 0, with the output first, so that a run needs only one set."""
    module = decode(preamble.module)
    reflection = reflect(module)
    used = reflection.entry_points[0].descriptors
    read = sorted({(source.set, source.binding) for source in preamble.inputs} & {found.place for found in used})
    outputs = sorted({found.place for found in used} - set(read))
    if len(outputs) != 1 or any(found.kind not in ("uniform-buffer", "storage-buffer") for found in used):
        raise PredrawError("the layer runs only preambles that read buffers and push constants")
    bindings, inputs = [_words(False, 1)], []
    for number, place in enumerate(read, 1):
        sources = [source for source in preamble.inputs if (source.set, source.binding) == place]
        aliases = [found for found in used if found.place == place]
        elements = sorted({element for alias in aliases for element in _elements_read(alias)})
        count = max(elements[-1] + 1, *(alias.length or 0 for alias in aliases))
        bindings.append(_words(aliases[0].kind == "uniform-buffer", count))
        ranges = _ranges(tuple(span for source in sources for span in source.ranges))
        inputs += [_words(*place, element, number) + ranges for element in elements]
    order = list(dict.fromkeys(outputs + read + [found.place for found in reflection.descriptors]))
    for found in reflection.descriptors:
        _move(found.variable, order.index(found.place))
    return _blob(encode(module)) + _list(bindings) + _list(inputs) + _ranges(preamble.push_ranges)


def _elements_read(descriptor: Descriptor) -> Iterable[int]:
    if descriptor.variable.type.element.op not in (Op.TypeArray, Op.TypeRuntimeArray):
        return [0]
    users = descriptor.variable.users
    indices = [user.args[1].integer if user.op in ACCESS_CHAINS and len(user.args) > 1 else None for user in users]
    if None not in indices:
        return [index or 0 for index in indices]
    if descriptor.length is None:
        raise PredrawError("the layer cannot run a preamble that indexes an array of buffers of unknown length")
    return range(descriptor.length)


def _move(variable: Instruction, binding: int) -> None:
    place = (Decoration.DescriptorSet, Decoration.Binding)
    variable.decorations = tuple(
        note for note in variable.decorations if note.op != Op.Decorate or note.kind not in place
    )
    variable.decorate(Decoration.DescriptorSet, 0)
    variable.decorate(Decoration.Binding, binding)


def _ranges(ranges: Ranges) -> bytes:
    return _list(_words(offset, min(length, _LARGEST_WORD)) for offset, length in ranges)


def _digest(text: str) -> bytes:
    return struct.pack("64s", text.encode())


def _blob(data: bytes) -> bytes:
    count = -(-len(data) // 4)
    return _words(count) + data.ljust(4 * count, b"\0")


def _list(items: Iterable[bytes]) -> bytes:
    encoded = list(items)
    return _words(len(encoded)) + b"".join(encoded)


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)
