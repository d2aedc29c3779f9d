"""Draws with a vertex shader on lavapipe, as an application would, and gives the positions."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

import predraw
from predraw.semantics import PURE
from predraw.spirv import Decoration
from predraw.spirv.reflection import reflect
from predraw.support.worker import Worker
from predraw.verifier.application.packaging import packaged
from predraw.verifier.application.resources import Application
from predraw.verifier.instrument.editing import Copy
from predraw.verifier.instrument.stages import VERTICES, capture, capture_fields
from predraw.verifier.job import DRAW_PARAMETERS, Attribute, BoundResource, Buffer, Draw, Job
from predraw.verifier.request import Package
from predraw.verifier.run.launch import run_job
from predraw.verifier.varyings import varyings_of

_RECORD = 0, 100
_VEC4_BYTES = 16


def draw_positions(
    worker: Worker,
    shader: bytes | predraw.Optimized,
    uniforms: Mapping[int, bytes],
    vertices: NDArray[np.float32],
    *,
    strictly: bool = False,
) -> NDArray[np.float32]:
    """`uniforms` are by binding. `vertices` has a `vec4` for each of `VERTICES` and each location.

    A driver may fuse operations by what else a shader does with them. `strictly` forbids that.
    """
    parts = (shader, None, {}) if isinstance(shader, bytes) else (shader.spirv, shader.manifest, shader.files)
    with packaged(*parts, None) as package:
        data = worker.call(_draw, package, uniforms, vertices, strictly, time_limit=120)
    return np.frombuffer(data, np.float32).reshape(VERTICES, -1)[:, :4]


def _draw(package: Package, uniforms: Mapping[int, bytes], vertices: NDArray[np.float32], strictly: bool) -> bytes:
    copy = Copy(package.spirv, 0)
    for value in copy.instructions():
        if strictly and value.op in PURE and value.type.is_float and not value.has(Decoration.NoContraction):
            value.decorate(Decoration.NoContraction)
    outputs = varyings_of(reflect(copy.module).entry_points[0].outputs)
    # All are recorded, so that the driver cannot drop the shader's other work.
    recorded = [output for output in outputs if output.key[0] == "Position"]
    recorded += (output for output in outputs if not output.is_builtin)
    capture(copy, outputs, recorded, _RECORD)
    fields, size = capture_fields(recorded)
    attributes = tuple(Attribute(at, "R32G32B32A32_SFLOAT", at * _VEC4_BYTES) for at in range(vertices.shape[1]))
    draw = Draw(vertices.tobytes(), len(attributes) * _VEC4_BYTES, attributes, VERTICES)
    bindings = {(0, binding): BoundResource("uniform-buffer", (Buffer(data),)) for binding, data in uniforms.items()}
    bindings[DRAW_PARAMETERS] = BoundResource.storage(draw.parameters, read_back=False)
    job = Job((copy.finish(),), draw, bindings, b"", {}).with_buffer(_RECORD, bytes(size))
    return run_job(Application(package).prepare(job)).bindings[_RECORD][0][: fields[0].strides[0]]
