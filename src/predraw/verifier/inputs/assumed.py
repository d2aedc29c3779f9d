"""Puts the values that a shader was specialized on into its inputs, and takes them out again one at a time."""

from collections.abc import Iterator, Mapping, Sequence

from predraw.host.manifest import BUFFER_DESCRIPTORS, AssumedValue
from predraw.spirv import float_to_bits
from predraw.spirv.interface import Place
from predraw.verifier.inputs.resources import Resource
from predraw.verifier.request import PUSH

Patch = tuple[Place, int, int, bytes]
"""A resource, one of its elements, an offset, and the bytes to put there."""

_FLOAT_STEPS = (0.625, -0.375, 2.5)


def patches(value: AssumedValue, data: bytes, resources: Mapping[Place, Resource]) -> Iterator[Patch]:
    """Where a value's bytes go. Another stage's buffer is nowhere, and one that has aliases is in several places."""
    wanted = PUSH if value.buffer is None else value.buffer[:2]
    for place, resource in resources.items():
        is_meant = (resource.declared_at or place) == wanted and resource.kind in BUFFER_DESCRIPTORS
        if is_meant and value.element < resource.length and value.offset + len(data) <= resource.size:
            yield place, value.element, value.offset, data


def other_values(value: AssumedValue) -> Sequence[bytes]:
    """Near ones, which keep a count or an index in range. A 64-bit integer also changes in its upper word alone."""
    size = len(value.bytes) // 2
    bits = int.from_bytes(bytes.fromhex(value.bytes), "little")
    if value.type[0] == "f":
        others = [float_to_bits(value.value + step * max(abs(value.value), 1), 8 * size) for step in _FLOAT_STEPS]
    else:
        others = [bits + 1, bits - 1 if bits else 2, bits ^ 1 << 32 if size > 4 else bits + 3]
    return [(other % (1 << 8 * size)).to_bytes(size, "little") for other in others if other != bits]
