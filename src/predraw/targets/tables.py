"""The `[tables]` table of a target file. `tools/calibrate_tables.py` measures it."""

from typing import NamedTuple


class TableCosts(NamedTuple):
    """What the `tables` pass weighs. Prices are in the unit of `[costs]`.

    The defaults describe a driver with no table pass, and limit predraw to what is cheap on those that have one.
    """

    driver_packs: bool = False
    """Whether the driver packs a table whose every component fits 64 bits, as Mesa does."""
    driver_moves_above: int = 0
    """The driver reads a table of more bytes than this from its own constant memory. 0 if it never does."""
    constant_load: float = 4.0
    """Reading up to 16 bytes from that memory."""
    scratch_above: int = 256
    """Any other indexed array of more bytes than this lives in scratch memory. A smaller one becomes selects."""
    driver_splits_structures: bool = True
    """Whether a table in a structure counts alone. If not, the whole structure's size decides on scratch memory."""
    scratch_fill: float = 1.3
    """Filling one 32-bit word of scratch memory."""
    scratch_load: float = 2.0

    unroll_trips: int = 32
    """The driver unrolls a loop of at most this many trips. Every pass goes by this and the next."""
    unroll_size: int = 832
    """The most scalar operations that unrolling a loop may make."""

    compare: float = 0.5
    """The comparison in one step of a chain of selects between constants."""
    select: float = 1.0
    """The select in such a step."""
    extract: float = 3.0
    """`OpBitFieldUExtract` at a variable offset. A shift and a mask are used where they are cheaper."""

    buffer_load: float = 4.0
    """Reading up to 16 bytes from a storage buffer."""
    uniform_buffer_load: float = 4.0
    narrow_load: float = 0.0
    """What an 8- or 16-bit load costs above a 32-bit one."""
    buffer_setup: float = 2.0
    """Fetching a buffer's descriptor, once."""
    load_latency: float = 20.0
    """Added to each read from memory when the user prefers low latency."""

    move_above: int = 64
    """Only a table of more bytes than this is moved to the buffer."""
    unpack_limit: float = 6.0
    """Unpacking one read may cost no more than this."""
    margin: float = 1.0
    """A rewrite must save at least this much on each read."""

    def check(self) -> None:
        for name, value in self._asdict().items():
            if value < 0:
                raise ValueError(f"{name} cannot be negative")
