"""The vertices of the draw that runs a vertex or a fragment shader."""

from collections.abc import Sequence

import numpy as np

from predraw.device.partners import patch_size
from predraw.spirv import ExecutionMode
from predraw.spirv.reflection import EntryPoint
from predraw.verifier.fields import Array, Field, dtype_of
from predraw.verifier.inputs.values import Style, random_values
from predraw.verifier.instrument.stages import VERTICES, feeder_locations
from predraw.verifier.job import Attribute, Draw
from predraw.verifier.request import Inconclusive
from predraw.verifier.varyings import Varying

EXTENT = (48, 36)
_COLUMNS, _ROWS = 4, 3
MAX_ATTACHMENTS = 8
_TOPOLOGIES = (
    (ExecutionMode.InputPoints, "POINT_LIST"),
    (ExecutionMode.InputLines, "LINE_LIST"),
    (ExecutionMode.InputLinesAdjacency, "LINE_LIST_WITH_ADJACENCY"),
    (ExecutionMode.InputTrianglesAdjacency, "TRIANGLE_LIST_WITH_ADJACENCY"),
)
_ENCODINGS = {"f": "SFLOAT", "i": "SINT", "u": "UINT"}


def vertex_draw(rng: np.random.Generator, style: Style, inputs: Sequence[Varying]) -> Draw:
    """Random attributes for a vertex shader."""
    # Inputs that share a location are components of one attribute.
    widths: dict[int, tuple[str, int]] = {}
    for varying in inputs:
        _, location, component = varying.key
        count = component * 32 // max(32, varying.type.width) + varying.type.components
        widths[location] = dtype_of(varying.type), max(count, widths.get(location, ("", 0))[1])
    columns = {at: random_values(rng, style, dtype, (VERTICES, count)) for at, (dtype, count) in widths.items()}
    return _interleave(columns, VERTICES)


def fragment_draw(
    rng: np.random.Generator, style: Style, inputs: Sequence[Varying], outputs: Sequence[Varying]
) -> Draw:
    """Triangles for the feeder to pass to a fragment shader.

    They leave gaps, so that many quads have helper invocations. They do not overlap, and they face both ways.
    """
    halves = np.array([[(0, 0), (0.96, 0), (0, 0.96)], [(1, 0.04), (1, 1), (0.04, 1)]])
    cells = np.array([(column, row) for row in range(_ROWS) for column in range(_COLUMNS)])
    triangles = (cells[:, None, None] + halves).reshape(-1, 3, 2)
    centres = triangles.mean(axis=1, keepdims=True)
    triangles = centres + (triangles - centres) * rng.uniform(0.85, 1, (len(triangles), 3, 1))
    triangles[::3] = triangles[::3, ::-1].copy()
    corners = (2 * triangles / (_COLUMNS, _ROWS) - 1).reshape(-1, 2)
    count = len(corners)
    position = np.column_stack([corners, rng.uniform(0.05, 0.95, count), np.ones(count)])
    columns = {0: (position * rng.uniform(0.7, 1.5, (count, 1))).astype("f4")}
    for location, varying in zip(feeder_locations(inputs), inputs, strict=True):
        columns[location] = random_values(rng, style, dtype_of(varying.type), (count, varying.type.components))
    return _interleave(columns, count)._replace(extent=EXTENT, colors=color_formats(outputs))


def linked_draw(
    rng: np.random.Generator,
    style: Style,
    inputs: Sequence[Varying],
    outputs: Sequence[Varying],
    stages: Sequence[EntryPoint],
) -> Draw:
    """Random attributes for the vertex shader of a whole pipeline, in the primitives that its next stage takes."""
    draw = vertex_draw(rng, style, inputs)._replace(extent=EXTENT, colors=color_formats(outputs))
    if stages[1].stage == "tessellation-control":
        return draw._replace(topology="PATCH_LIST", patch_size=patch_size(stages[1]))
    return draw._replace(topology=next((name for mode, name in _TOPOLOGIES if mode in stages[1].modes), draw.topology))


def attachment_field(varying: Varying) -> Field:
    """Where a fragment shader's output lies in its attachment, by row, column and component."""
    width, height = EXTENT
    shape = (height, width, varying.type.components)
    return Field((varying.title,), f"{dtype_of(varying.type)[0]}4", 4 * varying.key[2], shape, (16 * width, 16, 4))


def color_formats(outputs: Sequence[Varying]) -> tuple[str, ...]:
    formats = {varying.key[1]: f"R32G32B32A32_{_ENCODINGS[dtype_of(varying.type)[0]]}" for varying in outputs}
    if max(formats, default=0) >= MAX_ATTACHMENTS:
        raise Inconclusive(f"it needs more than {MAX_ATTACHMENTS} colour attachments")
    return tuple(formats.get(location, "") for location in range(max(formats, default=-1) + 1))


def _interleave(columns: dict[int, Array], vertices: int) -> Draw:
    attributes, parts, offset = [], [], 0
    for location, values in columns.items():
        channels = "".join(f"{channel}{8 * values.itemsize}" for channel in "RGBA"[: values.shape[1]])
        attributes.append(Attribute(location, f"{channels}_{_ENCODINGS[values.dtype.kind]}", offset))
        raw = np.ascontiguousarray(values).view("u1")
        parts.append(np.pad(raw, ((0, 0), (0, -raw.shape[1] % 8))))
        offset += parts[-1].shape[1]
    return Draw(np.hstack(parts).tobytes() if parts else b"", offset, tuple(attributes), vertices)
