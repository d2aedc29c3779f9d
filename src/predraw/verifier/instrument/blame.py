"""Finds which compute invocation wrote a value, with a copy of the shader that stores bits of its own id instead."""

from collections.abc import Callable

from predraw.spirv import Builder, BuiltIn, Op, StorageClass
from predraw.spirv.interface import Place
from predraw.verifier.instrument.editing import Controls, Copy, filled

_AXIS, _MASK, _FORCED = range(3)
_BUFFERS = (StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer)


def tag_stores(copy: Copy, place: Place) -> None:
    """Make every store to a buffer or an image write 0 or 1, as the controls at `place` and the invocation's id say."""
    module, controls = copy.module, Controls(copy, place)
    stores = [store for store in copy.find_all(Op.Store) if store.args[0].type.storage_class in _BUFFERS]
    for store in (*stores, *copy.find_all(Op.ImageWrite)):
        code = Builder(module, store)
        axis, mask, forced = (controls.read(store.block.function, at, copy.word) for at in (_AXIS, _MASK, _FORCED))
        coordinate = code.emit(Op.VectorExtractDynamic, copy.word, copy.builtin(code, BuiltIn.GlobalInvocationId), axis)
        is_set = code.compare(Op.INotEqual, code.binary(Op.BitwiseAnd, coordinate, mask), 0)
        position = 2 if store.op == Op.ImageWrite else 1
        if value := filled(code, store.args[position].type, code.select(is_set, module.uint(1), forced)):
            store.set_arg(position, value)


def find_writer(is_nonzero: Callable[[list[int]], bool], extent: tuple[int, ...]) -> tuple[int, ...] | None:
    """`is_nonzero` runs the tagged copy with these controls and looks at the value. `extent` bounds the ids."""
    if is_nonzero([0, 0, 0]) or not is_nonzero([0, 0, 1]):
        return None
    return tuple(
        sum(1 << bit for bit in range((size - 1).bit_length()) if is_nonzero([axis, 1 << bit, 0]))
        for axis, size in enumerate(extent)
    )
