"""One vertex shader, with its matrices fetched in every way that engines have."""

import json

import pytest

import predraw
from tests.preamble.running import hoist, operations
from tests.support.tools import glsl, slang

HEAD = """#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_multiview : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
layout(location = 0) in vec3 pos;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 n;
struct View { mat4 proj, view; };
"""
BODY = "gl_Position = F.proj * F.view * M * vec4(pos, 1); n = mat3(transpose(inverse(F.view * M))) * normal;"
FRAME = "layout(binding = 0) uniform U { View F; };"
MODELS = FRAME + "layout(binding = 1) readonly buffer O { mat4 models[]; };"
ADDRESSES = """layout(buffer_reference) readonly buffer Frame { mat4 proj, view; };
layout(buffer_reference) readonly buffer Models { mat4 at[]; };"""


def pushed(members):
    return f"layout(push_constant) uniform P {{ {members} }};"


GLSL = {
    "plain": (FRAME + pushed("mat4 M;"), ""),
    "one descriptor in an array": (
        "layout(binding = 0) uniform U { View v; } u[1];" + pushed("mat4 M;"),
        "View F = u[0].v;",
    ),
    "a nonuniform index": (
        "layout(binding = 0) uniform U { View v; } u[];" + pushed("mat4 M; uint id;"),
        "View F = u[nonuniformEXT(id)].v;",
    ),
    "a chain of addresses": (
        ADDRESSES
        + "layout(buffer_reference) readonly buffer Scene { Frame f; Models m; };"
        + pushed("Scene s; uint id;"),
        "Frame F = s.f; mat4 M = s.m.at[id];",
    ),
    "an address as a number": (
        ADDRESSES + pushed("mat4 M; uint64_t base; uint id;"),
        "Frame F = Frame(base + uint64_t(id) * 128ul);",
    ),
    "a guarded index": (MODELS + pushed("int id;"), "mat4 M = mat4(1); if (id >= 0) M = models[id];"),
    "a guarded address": (
        ADDRESSES + FRAME + pushed("Models m;"),
        "mat4 M = uvec2(m) != uvec2(0) ? m.at[0] : mat4(1);",
    ),
    "an index clamped by the length": (MODELS + pushed("uint id;"), "mat4 M = models[min(id, models.length() - 1)];"),
    "a descriptor for each view": (
        "layout(binding = 0) uniform U { View v; } u[2];" + pushed("mat4 M;"),
        "View F = u[gl_ViewIndex].v;",
    ),
    "a draw with an offset": (MODELS + pushed("uint first;"), "mat4 M = models[first + gl_DrawID];"),
    "the base instance": (MODELS, "mat4 M = models[gl_BaseInstance];"),
}
INSTANCED = {
    "the instance": (MODELS, "mat4 M = models[gl_InstanceIndex];"),
    "the instance in its draw": (MODELS, "mat4 M = models[gl_InstanceIndex - gl_BaseInstance];"),
    "a list of visible instances, in each view": (
        """layout(binding = 0) uniform U { View views[2]; };
        layout(binding = 1) readonly buffer O { mat4 models[]; };
        layout(binding = 2) readonly buffer V { uint visible[]; };""",
        "View F = views[gl_ViewIndex]; mat4 M = models[visible[gl_InstanceIndex]];",
    ),
}
HLSL = """struct Frame { float4x4 proj, view; };
struct Out { float4 position : SV_Position; float3 normal : NORMAL; };
%s
[shader("vertex")] Out main(float3 pos : POSITION, float3 normal : NORMAL) {
    %s
    float4x4 m = mul(F.view, M);
    float3 a = m[0].xyz, b = m[1].xyz, c = m[2].xyz;
    Out o;
    o.position = mul(mul(mul(F.proj, F.view), M), float4(pos, 1));
    o.normal = mul(float3x3(cross(b, c), cross(c, a), cross(a, b)) / dot(a, cross(b, c)), normal);
    return o;
}"""
OTHER_LANGUAGES = {
    "HLSL": lambda: glsl(
        HLSL.replace('[shader("vertex")]', "")
        % (
            "cbuffer U : register(b0) { Frame F; uint id; }; StructuredBuffer<float4x4> models : register(t1);",
            "float4x4 M = models[id];",
        ),
        *("vert", "-D", "-e", "main"),
    ),
    "Slang": lambda: slang(
        HLSL
        % (
            "struct Scene { Frame* f; float4x4* m; }; [[vk::push_constant]] cbuffer P { Scene* scene; uint id; };",
            "Frame F = *scene.f; float4x4 M = scene.m[id];",
        )
    ),
}


def compiled(name):
    if name in OTHER_LANGUAGES:
        return OTHER_LANGUAGES[name]()
    declarations, fetch = (GLSL | INSTANCED)[name]
    return glsl(f"{HEAD}{declarations}\nvoid main() {{ {fetch} {BODY} }}\n", "vert", environment="vulkan1.2")


@pytest.fixture(scope="module")
def results():
    options = {"bind": "2:0", "target": "amd-rdna2", "preamble_inputs": "all", "per": "view:2,draw,instance"}
    return {
        name: hoist(compiled(name), forced=(), explain=False, **options) for name in GLSL | INSTANCED | OTHER_LANGUAGES
    }


@pytest.mark.parametrize("name", GLSL | INSTANCED | OTHER_LANGUAGES)
def test_the_matrix_work_moves(name, results, assert_forms_equal):
    assert not {"OpMatrixTimesMatrix", "MatrixInverse", "Cross"} & set(operations(results[name].spirv))
    assert_forms_equal(compiled(name), results[name], input_sets=3)


def test_each_costs_about_what_the_plain_one_does(results, tmp_path, drivers):
    for name, result in results.items():
        (tmp_path / f"{name}.spv").write_bytes(result.spirv)
    predraw.stats(tmp_path, target="amd-rdna2", output=tmp_path / "costs.json", jobs=1)
    shaders = json.loads((tmp_path / "costs.json").read_text())["shaders"]
    costs = {name: shaders[f"{name}.spv"]["Inverse Throughput"] for name in results}
    assert max(costs[name] for name in GLSL | OTHER_LANGUAGES) <= 1.5 * costs["plain"], costs
    # Each lane loads its own row, and seven loads of a vector bound the shader.
    assert max(costs[name] for name in INSTANCED) <= 1.6 * costs["plain"], costs


@pytest.mark.parametrize(
    ("name", "index"),
    [
        ("the instance", "instance"),
        ("the instance in its draw", "instance-in-draw"),
        ("a draw with an offset", "draw"),
        ("the base instance", "base-instance"),
    ],
)
def test_the_manifest_names_the_index_of_the_rows(name, index, results):
    assert results[name].manifest.preamble.rows.per == index


def test_the_manifest_says_where_a_size_matters(results):
    document = json.loads(results["an index clamped by the length"].manifest.to_json())
    assert document["format"] == 2
    assert [entry.get("needs_size") for entry in document["preamble"]["inputs"]] == [None, True, None]
