"""Views a buffer's bytes as NumPy arrays, one for each member of its type."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from predraw.spirv import Op, Type
from predraw.spirv.layout import Placed, scalar_size

Array = NDArray[Any]
_ARRAYS = (Op.TypeArray, Op.TypeRuntimeArray)


class Field(NamedTuple):
    """The scalars of one member, with a dimension for each array, matrix or vector on the way to them."""

    name: tuple[str, ...]
    """The text around the indices: `("lights", ".color", "")` for `lights[2].color[0]`."""
    dtype: str
    offset: int
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    is_matrix: bool = False
    is_open: bool = False
    """Whether it is in an array that goes on to the end of the buffer."""
    member: int = 0
    """Which member of the block it is in."""
    owner: tuple[Type, int] | None = None
    """The innermost structure that it is in, and the member."""
    pointer: Type | None = None
    """The type of the buffer addresses that it holds."""

    @property
    def is_float(self) -> bool:
        return self.dtype[0] == "f"

    def view(self, data: bytes | bytearray | Array) -> Array:
        return np.ndarray(self.shape, self.dtype, data, self.offset, self.strides)

    def label(self, index: tuple[int, ...]) -> str:
        return self.name[0] + "".join(f"[{at}]{text}" for at, text in zip(index, self.name[1:], strict=False))


def dtype_of(type: Type) -> str:
    """NumPy's name for a type's scalars. What is not an IEEE float counts as an integer."""
    return f"{'f' if type.is_float else 'i' if type.is_signed else 'u'}{scalar_size(type)}"


def block_fields(block: Type, size: int) -> list[Field]:
    """The fields of a block in a buffer of `size` bytes, which must be at least `fixed_size`."""
    placed = Placed(block)
    fields: list[Field] = []
    for member in range(placed.length):
        name = block.member_name(member) or f"member {member}"
        fields += _fields(placed.child(member), Field((name,), "", 0, member=member, owner=(block, member)), size)
    return [field for field in fields if all(field.shape)]


def fixed_size(block: Type) -> int:
    return Placed(block).end


def open_stride(block: Type) -> int:
    """The stride of the array that ends a block and has no known length, or 0."""
    placed = Placed(block)
    while placed.type.op == Op.TypeStruct and placed.length:
        placed = placed.child(placed.length - 1)
    return placed.stride if placed.type.op in _ARRAYS and not placed.length else 0


def _fields(placed: Placed, outer: Field, size: int) -> Iterator[Field]:
    type = placed.type
    if type.is_scalar or type.op == Op.TypePointer:
        yield outer._replace(dtype=dtype_of(type), offset=placed.offset, pointer=None if type.is_scalar else type)
    elif type.op == Op.TypeStruct:
        for index in range(placed.length):
            name = (*outer.name[:-1], f"{outer.name[-1]}.{type.member_name(index) or index}")
            yield from _fields(placed.child(index), outer._replace(name=name, owner=(type, index)), size)
    else:
        is_open = not placed.length and not outer.shape and placed.stride > 0
        # The last element needs no padding after it.
        length = max(0, (size - placed.child(0).end) // placed.stride + 1) if is_open else placed.length
        inner = outer._replace(
            name=(*outer.name, ""),
            shape=(*outer.shape, length),
            strides=(*outer.strides, placed.stride),
            is_matrix=outer.is_matrix or type.op == Op.TypeMatrix,
            is_open=outer.is_open or is_open,
        )
        yield from _fields(placed.child(0), inner, size)
