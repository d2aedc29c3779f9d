"""The stages that need others beside them, and modules with unusual resources or several entry points."""

import array
import subprocess

import pytest

from predraw.device.compiler import Compiler
from predraw.device.partners import partner_stages
from predraw.spirv import decode, encode
from predraw.spirv.reflection import reflect
from predraw.targets import load_target
from tests.support.drivers import ONE_TARGET_PER_VENDOR, require_drivers
from tests.support.tools import glsl, validate

# WORK(x) is arithmetic on an input, which reaches an output.
STAGES = {
    "geom": """
        layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        layout(location = 0) in Data { vec3 normal; mat2 turn; flat uint id; } data[];
        layout(location = 0) out float shade;
        void main() {
            for (int i = 0; i < 3; i++) {
                gl_Position = gl_in[i].gl_Position;
                shade = WORK(data[i].normal.y + data[i].turn[1].x + data[i].id);
                EmitVertex();
            }
        }""",
    "tesc": """
        layout(vertices = 4) out;
        layout(location = 0) in vec2 uv[]; layout(location = 0, component = 2) in float height[];
        layout(location = 0) out float shade[]; layout(location = 1) patch out ivec2 tile;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            shade[gl_InvocationID] = WORK(uv[gl_InvocationID].y + height[gl_InvocationID]);
            tile = ivec2(uv[0]);
            gl_TessLevelOuter = float[](4, 4, 4, 4); gl_TessLevelInner = float[](2, 2);
        }""",
    "tese": """
        layout(quads) in;
        layout(location = 0) in float shade[]; layout(location = 1) patch in ivec2 tile;
        void main() {
            gl_Position = gl_in[3].gl_Position * WORK(shade[1] + tile.y) + gl_TessCoord.x + gl_TessLevelOuter[1];
        }""",
    "task": """
        #extension GL_EXT_mesh_shader : require
        layout(local_size_x = 32) in; taskPayloadSharedEXT float payload[32];
        layout(binding = 0) buffer B { float x[]; };
        void main() {
            payload[gl_LocalInvocationIndex] = WORK(x[gl_GlobalInvocationID.x]);
            EmitMeshTasksEXT(2, 1, 1);
        }""",
    "mesh": """
        #extension GL_EXT_mesh_shader : require
        layout(local_size_x = 3) in; layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(binding = 0) buffer B { float x[]; };
        void main() {
            SetMeshOutputsEXT(3, 1);
            gl_MeshVerticesEXT[gl_LocalInvocationIndex].gl_Position = vec4(WORK(x[gl_GlobalInvocationID.x]));
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        }""",
}

RESOURCES = """#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 0) uniform sampler2D combined[3];
layout(set = 0, binding = 1) uniform sampler plain;
layout(set = 0, binding = 2, rgba8) uniform image2D storage;
layout(set = 0, binding = 3) uniform samplerBuffer texels;
layout(set = 0, binding = 4, r32f) uniform imageBuffer storage_texels;
layout(set = 0, binding = 5, input_attachment_index = 0) uniform subpassInput earlier;
layout(set = 0, binding = 6) buffer A { float floats[]; };
layout(set = 0, binding = 6) buffer B { int ints[]; };
layout(set = 2, binding = 0) uniform texture2D bindless[];
layout(push_constant) uniform P { int index; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    color = texture(combined[index], uv) + imageLoad(storage, ivec2(uv)) + texelFetch(texels, index)
        + imageLoad(storage_texels, index) + subpassLoad(earlier) + floats[ints[index]]
        + texture(sampler2D(bindless[nonuniformEXT(int(uv.x))], plain), uv);
}"""


def stage_module(stage, work):
    head, main = STAGES[stage].split("void main", 1)
    function = f"float WORK(float x) {{ {'x = sin(x) * x + 1;' * work} return x; }}"
    return glsl(f"#version 460\n{head}{function}\nvoid main{main}", stage, environment="vulkan1.2")


@pytest.fixture(scope="module")
def compiler():
    require_drivers()
    with Compiler(jobs=1, cache=False) as compiler:
        yield compiler


@pytest.mark.parametrize(("stage", "count"), [("geom", 1), ("tesc", 2), ("tese", 2), ("task", 1), ("mesh", 0)])
def test_partner_stages_are_valid(stage, count):
    module = decode(stage_module(stage, 0))
    partners = [validate(encode(each)) for each in partner_stages(module, reflect(module).entry_points[0])]
    assert len(partners) == count


@pytest.mark.parametrize("name", ONE_TARGET_PER_VENDOR)
@pytest.mark.parametrize("stage", STAGES)
def test_a_stages_work_survives_linking_with_its_partners(compiler, name, stage):
    target = load_target(name)
    light, heavy = compiler.compile({str(work): stage_module(stage, work) for work in (0, 20)}, target).values()
    if stage in ("task", "mesh") and "meshShader, which this GPU lacks" in str(light.failure):
        assert name not in ("amd-rdna2", "intel-arc")
        return
    assert (light.failure, heavy.failure) == (None, None)
    assert heavy.statistics[target.statistics.cost] > light.statistics[target.statistics.cost] + 20


@pytest.mark.parametrize("name", ONE_TARGET_PER_VENDOR)
def test_every_kind_of_descriptor(compiler, name):
    assert compiler.compile({"all": glsl(RESOURCES, "frag")}, load_target(name))["all"].failure is None


def test_further_entry_points_are_prefixed(compiler, tmp_path):
    target = load_target("nvidia-ampere")
    modules = {
        "first": glsl("#version 450\nlayout(binding = 0) buffer B { float x; }; void main() { x = sin(x); }"),
        "second": glsl(RESOURCES, "frag", "-e", "shade", "--source-entrypoint", "main"),
    }
    for name, spirv in modules.items():
        (tmp_path / name).write_bytes(spirv)
    subprocess.run(["spirv-link", "first", "second", "-o", "both"], cwd=tmp_path, check=True)
    first, second, both = compiler.compile({**modules, "both": (tmp_path / "both").read_bytes()}, target).values()
    prefixed = {f"shade (fragment): {name}": value for name, value in second.statistics.items()}
    assert both.statistics == first.statistics | prefixed != {}


def test_a_big_endian_module_compiles_like_its_twin(compiler):
    words = array.array("I", little := glsl(RESOURCES, "frag"))
    words.byteswap()
    outcomes = compiler.compile({"little": little, "big": words.tobytes()}, load_target("nvidia-ampere"))
    assert outcomes["big"].statistics == outcomes["little"].statistics != {}
