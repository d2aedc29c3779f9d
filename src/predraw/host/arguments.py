"""Turns the inputs that a program gives to `run_preamble` into what the evaluator reads: bytes, and resolvers."""

from __future__ import annotations

import bisect
import functools
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from predraw.host.manifest import ADDRESSES, ROWS, Preamble, PreambleInput
from predraw.support.errors import PredrawError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from predraw.host.numpy_evaluator import Bytes, Resolver
    from predraw.host.numpy_primitives import Array

InputKey: TypeAlias = tuple[int, int] | Literal["push", "addresses", "rows"]
InputData: TypeAlias = "bytes | bytearray | memoryview | NDArray[Any]"
InputValue: TypeAlias = (
    "InputData | range | Sequence[InputData | None] | Mapping[int, InputData] | Callable[[int], InputData | None]"
)
_MAX_COPIED = 1 << 16


def key_of(entry: PreambleInput) -> InputKey:
    if entry.set is not None and entry.binding is not None:
        return entry.set, entry.binding
    return "addresses" if entry.descriptor == ADDRESSES else "rows" if entry.descriptor == ROWS else "push"


def gather_inputs(preamble: Preamble, given: Mapping[Any, InputValue]) -> tuple[list[Bytes | Resolver], int | None]:
    """What stands for each of the preamble's inputs, and the number of draws if they are a batch."""
    gathered: list[Bytes | Resolver] = []
    plain: list[Any] = list(given.values())
    for entry in preamble.inputs:
        if (key := key_of(entry)) not in given:
            raise PredrawError(f"the preamble needs the input {key!r}")
        value: Any = given[key]
        if key == "rows":
            gathered.append(_row_range(value))
        elif entry.needs_resolver:
            find = _address_finder(value) if key == "addresses" else _element_finder(value)
            gathered.append(functools.cache(functools.partial(_resolve, key, find)))
        elif entry.element == 0 and (data := _as_they_lie(value)) is not None:
            gathered.append(data)
        else:
            if (element := _element_finder(value)(int(entry.element)) if entry.set is not None else value) is None:
                raise PredrawError(f"the preamble needs element {entry.element} of the input {key!r}")
            plain.append(element)
            rows = _rows(key, element)
            gathered.append(rows if _is_batch(element) else rows[0].data)
    batches = {len(data) for data in plain if _is_batch(data)}
    if len(batches) > 1:
        raise PredrawError(f"the inputs disagree on the number of draws: {min(batches)} and {max(batches)}")
    return gathered, batches.pop() if batches else None


def _as_they_lie(data: object) -> bytes | None:
    """The bytes of the usual input of one draw, which is small, in the fewest steps."""
    import numpy as np

    if type(data) is np.ndarray and data.ndim < 2 and data.nbytes <= _MAX_COPIED and not data.dtype.hasobject:
        return data.tobytes()
    return data if type(data) is bytes else None


def _row_range(rows: object) -> bytes:
    if not isinstance(rows, range) or rows.step != 1 or not 0 <= rows.start <= rows.stop < 1 << 32:
        raise PredrawError("the input 'rows' must be a range of 32-bit indices, as in range(first, first + count)")
    return struct.pack("=II", rows.start, len(rows))


def _element_finder(elements: Any) -> Callable[[int], Any]:
    """Bytes alone are element 0, as for a binding that is no array."""
    if isinstance(elements, list | tuple):
        return lambda index: elements[index] if index < len(elements) else None
    if isinstance(elements, Mapping):
        return elements.get
    return elements if callable(elements) else {0: elements}.get


def _address_finder(buffers: Any) -> Callable[[int], Any]:
    if callable(buffers):
        return buffers  # type: ignore[no-any-return]
    if not isinstance(buffers, Mapping):
        raise PredrawError("the input 'addresses' must map each buffer's address to its bytes, or be a function")
    starts = sorted(buffers)

    def find(address: int) -> Array | None:
        if (position := bisect.bisect_right(starts, address) - 1) < 0:
            return None
        start = starts[position]
        return _rows("addresses", buffers[start]).reshape(-1)[address - int(start) :]

    return find


def _resolve(name: InputKey, find: Callable[[int], Any], key: int) -> Array:
    data = find(key)
    return _rows(name, b"" if data is None else data).reshape(1, -1)


def _is_batch(data: object) -> bool:
    return getattr(data, "ndim", 1) > 1


def _rows(key: object, data: InputData) -> NDArray[np.uint8]:
    """An input's bytes, with a row for each draw."""
    import numpy as np

    if not isinstance(data, bytes | bytearray | memoryview | np.ndarray | np.generic):
        raise PredrawError(f"the input {key!r} must be bytes or an array, not {type(data).__name__}")
    array = np.frombuffer(data, np.uint8) if isinstance(data, bytes) else np.ascontiguousarray(data)
    if array.dtype.hasobject:
        raise PredrawError(f"the input {key!r} holds Python objects, which have no layout")
    draws = len(array) if _is_batch(data) else 1
    return array.reshape(-1).view(np.uint8).reshape(draws, array.nbytes // max(draws, 1))
