"""What `--assume` and `--spec` remove, and what they must leave."""

import pytest

import predraw
from predraw.spirv import decode
from predraw.spirv.reflection import reflect
from tests.specialize.shaders import assert_equal, ops, optimized, shader, verdict_on
from tests.support.tools import ROOT, glsl, glsl_file

LIGHTS = """color = vec4(0);
    for (int i = 0; i < u.count; i++)
        color += u.light[i & 3].kind == 1 ? sin(v * u.light[i & 3].place.x) : cos(v + u.light[i & 3].place.y);"""
GONE = {
    "branch": ("color = v; if (u.mode == 2) color = sin(v);", "u.mode=0", {"BranchConditional", "Sin"}),
    "boolean": ("color = u.flag ? sin(v) : cos(v);", "flag=true", {"BranchConditional", "Cos"}),
    "switch": (
        "color = v; switch (u.mode) { case 1: color = sin(v); case 2: color += 1; break; default: color = cos(v); }",
        "u.mode=2",
        {"Switch", "Sin", "Cos"},
    ),
    "nested break": (
        "color = v; switch (u.mode) { case 1: if (v.x > 0.5) break; color += 1; break; default: color = cos(v); }",
        "u.mode=1",
        {"Cos"},
    ),
    "sample": ("color = v + u.weight * texture(image, v.xy);", "u.weight=0", {"ImageSampleImplicitLod", "FAdd"}),
    "one": ("color = v * u.tint;", "u.tint=1,1,1,1", {"FMul"}),
    "mix": ("color = mix(v, sin(v), push.scale);", "push.scale=0", {"Sin", "FMix"}),
    "component": ("color = v + sin(v) * u.tint.z;", "u.tint.b=0", {"Sin"}),
    "column": ("color = v + sin(v) * u.turn[1].y;", "u.turn[1]=vec3(1, 0, 2)", {"Sin"}),
    "loop": (LIGHTS, "u.count=2,light[0].kind=1,light[1].kind=1", {"LoopMerge", "Cos", "BranchConditional"}),
    "no trips": (LIGHTS + "color += v;", "u.count=0", {"LoopMerge", "Sin"}),
    "products": (
        "color = vec4(dot(sin(v), u.tint) + (mat4(v, v, v, v) * u.tint).x, (u.tint * mat4(v, v, v, v)).y, v.zw);",
        "u.tint=0,0,0,0",
        {"Dot", "MatrixTimesVector", "VectorTimesMatrix"},
    ),
    "unsigned": (
        "uint n = uint(v.x * 4); color = v + vec4(n < u.mode, u.mode > n + 1, n >= u.mode, 0);",
        "u.mode=0",
        {"ULessThan", "UGreaterThan", "UGreaterThanEqual"},
    ),
    "discard": ("if (u.weight > 0.5) discard; color = v;", "u.weight=0.25", {"Kill", "TerminateInvocation"}),
}


@pytest.mark.parametrize(("body", "assume", "gone"), GONE.values(), ids=GONE)
def test_what_a_known_value_decides_goes(verifier, body, assume, gone):
    result = optimized(spirv := shader(body), assume=assume)
    assert gone & ops(spirv).keys()
    assert not gone & ops(result.spirv).keys()
    assert_equal(verifier, spirv, result)


def test_integer_work_folds_under_exact(verifier):
    spirv = shader("uint i = gl_GlobalInvocationID.x; data[i] = ~data[i] / push.stride + i * u.mode;", "comp")
    result = optimized(spirv, assume=["push.stride=1", "u.mode=0"], exact=True)
    assert not {"UDiv", "IMul", "IAdd"} & ops(result.spirv).keys()
    assert_equal(verifier, spirv, result, exact=True)


KEPT = {
    "exact": ("color = v + u.weight * sin(v);", "u.weight=0", {"exact": True}),
    "precise": ("precise vec4 sum = v + u.weight * sin(v); color = sum;", "u.weight=0", {}),
    "NaN test": ("color = vec4(isnan(u.weight * v.x));", "u.weight=0", {}),
    "sign of zero": ("color = vec4(atan(u.weight * v.x, -1.0));", "u.weight=0", {}),
    "whole quotient": ("color = floor(v / u.weight);", "u.weight=41", {}),
    "long sum": ("color = vec4(v.x + u.weight + v.y + u.last);", "u.weight=1e7,u.last=-1e7", {}),
    "rounding error": ("color = vec4(v.y - (v.x + v.y + u.weight - v.x));", "u.weight=0", {}),
    "unread": ("color = v;", "u.mode=1", {}),
    "varying index": ("color = vec4(u.light[int(v.x) & 3].kind);", "u.light[0].kind=1", {}),
}


@pytest.mark.parametrize(("body", "assume", "options"), KEPT.values(), ids=KEPT)
def test_a_value_that_must_not_be_a_constant_is_still_read(body, assume, options):
    assert optimized(spirv := shader(body), assume=assume, **options).spirv == spirv


@pytest.mark.parametrize("loop", ["[[dont_unroll]] for", "for"])
def test_a_loop_stays_if_the_source_or_its_length_says_so(loop):
    body = f"color = v; {loop} (int i = 0; i < u.count; i++) color = sin(color);"
    spirv = shader(body, declarations="#extension GL_EXT_control_flow_attributes : require")
    assert ops(optimized(spirv, assume=f"u.count={200 if loop == 'for' else 2}").spirv)["LoopMerge"] == 1


def test_specialization_constants_are_fixed_and_stay_declared(verifier):
    spirv = glsl_file(ROOT / "tests/shaders/engines/ubershader.frag")
    result = optimized(spirv, spec=["FLAGS=1", "1=3"])
    assert {"Pow", "LoopMerge"} <= ops(result.spirv).keys()
    assert not {"Tan", "SelectionMerge"} & ops(result.spirv).keys()
    declared = [[constant[:2] for constant in reflect(decode(one)).specialization] for one in (spirv, result.spirv)]
    assert declared[0] == declared[1]
    assert_equal(verifier, spirv, result)
    assert verdict_on(verifier, spirv, result._replace(manifest=None)).outcome == "differs"


def test_a_fixed_constant_sizes_arrays_and_the_workgroup(verifier):
    spirv = glsl("""#version 460
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int N = 2;
        layout(binding = 0) buffer B { uint data[]; };
        layout(binding = 1) uniform U { uvec4 terms[N + 1]; };
        shared uint tile[gl_WorkGroupSize.x];
        void main() {
            tile[gl_LocalInvocationIndex] = data[gl_GlobalInvocationID.x];
            barrier();
            uint sum = tile[gl_WorkGroupSize.x - 1 - gl_LocalInvocationIndex];
            for (int i = 0; i <= N; i++) sum = sum * 3 + terms[i].x;
            data[gl_GlobalInvocationID.x] = sum;
        }""")
    result = optimized(spirv, spec="0=16,N=4")
    assert reflect(decode(result.spirv)).entry_points[0].workgroup_size == (16, 1, 1)
    assert not ops(result.spirv)["LoopMerge"]
    assert_equal(verifier, spirv, result)


def test_narrow_and_wide_members_fold_and_are_tested(verifier):
    spirv = glsl("""#version 460
        #extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer B { float data[]; };
        layout(binding = 1) uniform U { float16_t weight; int16_t step; uint64_t wide; };
        void main() {
            float x = data[gl_GlobalInvocationID.x];
            x += float(weight) * sin(x);
            if (int(step) != -2) x = cos(x);
            data[gl_GlobalInvocationID.x] = wide == 0x100000001ul ? x * 2 : tan(x);
        }""")
    assume = "weight=0,step=-2,wide=0x100000001"
    assert not {"Sin", "Cos", "Tan"} & ops(optimized(spirv, assume=assume).spirv).keys()
    guarded = optimized(spirv, assume=assume, guard=True, passes="specialize")
    assert {value.type for value in guarded.manifest.assumed.values} == {"f16", "i16", "u64"}
    assert_equal(verifier, spirv, guarded)


def test_linked_stages_share_one_list_of_names():
    stages = {"a.vert": shader("gl_Position = v; color = v;", "vert"), "a.frag": shader("color = sin(v) * u.weight;")}
    result = predraw.optimize_linked(stages, assume="u.weight=0")
    assert result.passes == {"a.vert": (), "a.frag": ("specialize",)}
