"""Shaders for the tests of captures, and captures of them that no program had to run for."""

import hashlib
import struct

from predraw.layer.capture_format import (
    STAGE_BITS,
    Capture,
    CapturedPipeline,
    CapturedStage,
    Device,
    LayoutBinding,
    PushConstantRange,
    SetLayout,
    write_capture,
)
from predraw.layer.values import BufferValues, PushSet, PushValues
from tests.support.tools import glsl

HEADER = """#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint STEP = 1;
layout(set = 0, binding = 0) uniform U { uint seed, mode, rounds, spare; } u;
layout(set = 0, binding = 1) buffer O { uint values[]; };
layout(push_constant) uniform P { uint frame, scale; } p;
"""
HOT = """
void main() {
    uint key = u.seed + p.frame;
    for (uint i = 0; i < u.rounds; i++) key = (key ^ key >> 7) * 2654435761u % (u.seed + i + 1000003u) + STEP;
    values[gl_GlobalInvocationID.x] = key + gl_GlobalInvocationID.x * p.scale;
}"""
PLAIN = "void main() { values[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x; }"
DEVICE = Device("d" * 16, "Test GPU", 1, 2, 3, 1 << 22 | 3 << 12, (), (), {"maxUniformBufferRange": 65536})
_COMPUTE = STAGE_BITS["compute"]


def compute(body):
    return glsl(HEADER + body)


def captured(name, spirv, *, late=False, invocations=1 << 20, **fields):
    """A pipeline whose id is the hexadecimal digit `name` repeated, and its module."""
    key = name * 16
    stage = CapturedStage(key, _COMPUTE, hashlib.sha256(spirv).hexdigest(), "main", {})
    layout = SetLayout((LayoutBinding(0, 6, 1, _COMPUTE, late), LayoutBinding(1, 7, 1, _COMPUTE)))
    push = struct.pack("2I", 0, 7)
    pipeline = CapturedPipeline(
        *(key, "compute", "modules", (stage,), (layout,), (PushConstantRange(_COMPUTE, 0, 8),), True, key, DEVICE.id),
        draws=10,
        workgroups=10 * invocations // 64,
        invocations={"compute": 10 * invocations},
        gpu_ns=1000,
        buffers=(BufferValues(0, 0, 0, 10, struct.pack("4I", 0, 3, 100, 0), "1111"),),
        push=PushValues(10, push, "11", (PushSet(push, 1, 1),)),
    )
    return pipeline._replace(**fields), {pipeline.path_of(stage): spirv}


def write(folder, *pipelines, device=DEVICE):
    modules = {path: spirv for _, files in pipelines for path, spirv in files.items()}
    write_capture(folder, Capture((device,), tuple(pipeline for pipeline, _ in pipelines)), modules)
    return folder
