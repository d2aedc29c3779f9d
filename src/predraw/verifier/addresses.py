"""The buffer addresses that inputs hold. They are made up, so that a job is the same on every device and in every run.

The upper word of an address numbers a buffer, from 1, and the lower word is an offset into it. A shader is given a
table of where the buffers really are, and looks each access up in it: see `instrument.bounds`.
"""

import struct
from collections.abc import Mapping

from predraw.spirv.interface import Place

ADDRESSED = -2
"""Stands for the set of the buffers that have an address and no descriptor. They are numbered from 0, like bindings."""
MAX_ADDRESSED = 32
ROW_WORDS = 4
"""A row of the table holds the two words of a real address, and a size. The first row is that of the spare memory."""
SPARE_BYTES = 32 << 10
"""A read outside every buffer gets zeros from this much spare memory, and such a write goes to as much after that."""
_ROWS_BYTES = 1024
TABLE_BYTES = _ROWS_BYTES + 2 * SPARE_BYTES


def address_of(place: Place) -> int:
    return place[1] + 1 << 32


def locate(address: int) -> tuple[Place, int]:
    """The buffer that an address is in, and the offset."""
    return (ADDRESSED, (address >> 32) - 1), address & 0xFFFFFFFF


def address_table(own_address: int, buffers: Mapping[Place, tuple[int, int]]) -> bytes:
    """The table, given its own real address, and each buffer's with its size."""
    table = bytearray(TABLE_BYTES)
    struct.pack_into("<Q", table, 0, own_address + _ROWS_BYTES)
    for (_, number), row in buffers.items():
        struct.pack_into("<QI", table, 4 * ROW_WORDS * (number + 1), *row)
    return bytes(table)
