"""Which rows an application would have the preamble fill for a job's draw."""

import struct

from predraw.host.manifest import Rows
from predraw.verifier.job import Draw, Job

_EARLIER = 2
"""A range starts this far before what the draw needs, as if other draws shared it. So its first row is not special."""


def row_range(job: Job, rows: Rows) -> bytes:
    """The first index and the number of rows, as the preamble takes them."""
    indices = _indices(job, rows)
    return struct.pack("<II", indices.start, len(indices))


def row_bytes(job: Job, rows: Rows | None) -> int:
    return rows.stride * len(_indices(job, rows)) if rows else 0


def _indices(job: Job, rows: Rows) -> range:
    if not isinstance(draw := job.command, Draw):
        return range(0)
    first, count = {
        "instance": (draw.first_instance, draw.instances),
        "instance-in-draw": (0, draw.instances),
        "draw": (draw.draw_index, 1),
        "base-instance": (draw.first_instance, 1),
    }[rows.per]
    return range(max(first - _EARLIER, 0), first + count)
