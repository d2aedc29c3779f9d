import contextlib
import random

from predraw import PredrawError
from predraw.device.partners import partner_stages
from predraw.spirv import BuiltIn, Op, decode, encode
from predraw.spirv.reflection import reflect
from predraw.spirv.specialization import specialize
from tests.device.test_stages import RESOURCES, STAGES, stage_module
from tests.support.tools import glsl

COMPUTE = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 3, local_size_y = 4) in;
layout(constant_id = 0) const int LENGTH = 10;
layout(constant_id = 1) const bool ON = true;
layout(constant_id = 2) const double SCALE = -2.0;
layout(constant_id = 4) const int16_t SMALL = -1s;
layout(binding = 1) buffer Used { double x[]; };
layout(binding = 0) uniform Unused { float y; };
layout(push_constant) uniform P { layout(offset = 16) mat3 m; };
shared vec2 tile[LENGTH];
void helper() { x[0] = ON ? SCALE * tile[SMALL + 2].x * m[2].z : 0; }
void main() { helper(); }"""


def test_descriptors_have_their_kinds_lengths_and_types():
    descriptors = reflect(decode(glsl(RESOURCES, "frag"))).descriptors
    assert [(each.set, each.binding, each.kind, each.length, each.type.op) for each in descriptors] == [
        (0, 0, "combined-image-sampler", 3, Op.TypeSampledImage),
        (0, 1, "sampler", 1, Op.TypeSampler),
        (0, 2, "storage-image", 1, Op.TypeImage),
        (0, 3, "uniform-texel-buffer", 1, Op.TypeSampledImage),
        (0, 4, "storage-texel-buffer", 1, Op.TypeImage),
        (0, 5, "input-attachment", 1, Op.TypeImage),
        (0, 6, "storage-buffer", 1, Op.TypeStruct),
        (0, 6, "storage-buffer", 1, Op.TypeStruct),
        (2, 0, "sampled-image", None, Op.TypeImage),
    ]


def test_a_compute_entry_point_in_old_and_new_spirv():
    for environment in ("vulkan1.0", "vulkan1.3"):
        reflection = reflect(decode(glsl(COMPUTE, environment=environment)))
        [entry] = reflection.entry_points
        assert (entry.name, entry.stage, entry.workgroup_size) == ("main", "compute", (1, 4, 1))
        assert (entry.push_constant_bytes, entry.shared_bytes) == (60, 80)
        assert [each.kind for each in reflection.descriptors] == ["uniform-buffer", "storage-buffer"]
        assert [each.binding for each in entry.descriptors] == [1]
        assert {each.id: (each.size, each.default) for each in reflection.specialization} == {
            0: (4, 10),
            1: (4, 1),
            2: (8, 0xC000_0000_0000_0000),
            3: (4, 1),
            4: (2, 0xFFFF),
        }


def test_specializing_packs_values_and_changes_sizes():
    module = decode(glsl(COMPUTE))
    packed, matched = specialize(module, {"LENGTH": 3, 3: 8, "ON": False, "SCALE": 1, "SMALL": -2, "ABSENT": 1})
    assert packed == {0: b"\3\0\0\0", 1: bytes(4), 2: bytes(6) + b"\xf0\x3f", 3: b"\x08\0\0\0", 4: b"\xfe\xff"}
    assert set(matched) == {"LENGTH", 3, "ON", "SCALE", "SMALL"}
    [entry] = reflect(module).entry_points
    assert (entry.workgroup_size, entry.shared_bytes) == ((8, 4, 1), 24)


def test_inputs_and_outputs():
    [entry] = reflect(decode(stage_module("tesc", 0))).entry_points
    inputs = {each.variable.name: (each.location, each.component, each.builtin) for each in entry.inputs}
    assert inputs == {
        "gl_InvocationID": (None, 0, BuiltIn.InvocationId),
        "gl_in": (None, 0, None),
        "uv": (0, 0, None),
        "height": (0, 2, None),
    }
    assert [each.type.components for each in entry.outputs if each.location == 1] == [2]
    assert (entry.stage, entry.workgroup_size) == ("tessellation-control", None)


def test_corrupted_modules_raise_only_one_line_errors():
    chance, survivors = random.Random(0), 0
    for spirv in (glsl(COMPUTE), glsl(RESOURCES, "frag"), *(stage_module(stage, 0) for stage in STAGES)):
        for _ in range(400):
            at = chance.randrange(20, len(spirv), 4)
            with contextlib.suppress(PredrawError):
                module = decode(spirv[:at] + chance.randrange(70).to_bytes(2, "little") + spirv[at + 2 :])
                specialize(module, dict.fromkeys(range(5), 1))
                [entry] = reflect(module).entry_points
                assert entry.push_constant_bytes >= 0
                assert all(map(encode, partner_stages(module, entry)))
                survivors += 1
    assert survivors > 500
