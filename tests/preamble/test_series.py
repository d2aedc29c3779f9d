"""Values that change only with loop counters are stored for each trip."""

import pytest

import predraw
from predraw.device.compiler import Compiler
from predraw.targets import load_target
from tests.preamble.running import (
    assert_same_bits,
    buffers_for,
    explanation,
    hoist,
    kernel,
    operations,
    preamble_operations,
)
from tests.support.tools import assemble, glsl

USE = "r = r * 3u + bitfieldReverse(u.i[0].x * 77u + uint(k));"
MOVES = {
    "upward": (f"for (int k = 0; k < 7; k++) {USE}", 7),
    "downward in steps": (f"for (int k = 9; k >= -9; k -= 3) {USE}", 7),
    "tested at the end": (f"int k = 2; do {{ {USE} }} while (++k < 7);", 5),
    "on the way out": (f"for (int k = 0; ; k++) {{ {USE} if (k == 4) {{ r = ~r; break; }} }}", 5),
    "a float counter": (f"for (float f = 0.0; f < 3.0; f += 0.5) {{ float k = f * 2.0; {USE} }}", 6),
    "nested": (f"for (int j = 0; j < 3; j++) for (int i = 0; i < 5; i++) {{ int k = j * 100 + i; {USE} }}", 15),
    "in a varying loop": (f"for (uint j = 0u; j < id % 3u; j++) for (int k = 0; k < 3; k++) {USE}", 3),
    "around a varying loop": (f"for (int k = 0; k < 3; k++) for (uint j = 0u; j < id % 3u; j++) {USE}", 3),
    "under a varying branch": (f"for (int k = 0; k < 9; k++) if ((r & 4u) == 0u) {{ {USE} }} else r++;", 9),
    "with a uniform break": (f"for (int k = 0; k < 9; k++) {{ {USE} if (k == u.i[1].x) break; }}", 9),
    "an indexed uniform": ("for (int k = 0; k < 8; k++) r = r * 3u + bitfieldReverse(u.i[k].y);", 8),
    "a vector": ("for (int k = 0; k < 3; k++) { uvec3 v = bitfieldReverse(u.i[k].xyz) * r; r += v.x ^ v.y + v.z; }", 3),
    "a boolean": ("for (int k = 0; k < 6; k++) r = bitfieldReverse(u.i[k].x) > 1u << 31 ? r + 1u : r * 3u;", 6),
    "a divisor that is 0 in a skipped trip": (
        "for (uint k = 0u; k < 4u; k++) if (k != 0u) r = r * 3u + bitfieldReverse(u.i[0].x / k);",
        4,
    ),
    "with a sum": (
        "uint s = 0u; for (int k = 0; k < 5; k++) { uint w = bitfieldReverse(u.i[k].x); s += w; r *= w | 1u; } r ^= s;",
        5,
    ),
}
STAYS = {
    "an unknown count": f"for (uint k = 0u; k < u.i[1].x; k++) {USE}",
    "a specialized count": f"for (int k = 0; k < size; k++) {USE}",
    "a counter that rounds": f"for (float f = 0.0; f < 1.0; f += 0.1) {{ float k = f * 64.0; {USE} }}",
    "a recurrence": f"int k = 1; for (int j = 0; j < 5; j++) {{ k *= 3; {USE} }}",
    "too many trips": f"for (int j = 0; j < 20; j++) for (int i = 0; i < 20; i++) {{ int k = j * 20 + i; {USE} }}",
}


@pytest.mark.parametrize("name", MOVES)
def test_a_value_is_stored_for_each_trip(name):
    body, trips = MOVES[name]
    result = hoist(spirv := kernel(body), exact=True, fully_bound="varying" in name)
    assert f"for each of {trips} trips" in explanation(result)
    assert "OpBitReverse" not in operations(result.spirv)
    assert_same_bits(spirv, result)


@pytest.mark.parametrize("name", STAYS)
def test_what_the_counters_do_not_settle_stays(name):
    result = hoist(spirv := kernel(STAYS[name], "layout(constant_id = 0) const int size = 4;"), exact=True)
    assert "OpBitReverse" in operations(result.spirv)
    assert_same_bits(spirv, result)


LIGHTS = "layout(binding = 2, std140) uniform V { uint count; uvec4 lights[6]; };"
SHINE = "r = r * 3u + bitfieldReverse(lights[k].x);"


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        (SHINE, "moves"),
        (f"if (k < count % 8u) {SHINE}", "is guarded"),
        (f"if (k == count % 8u) break; {SHINE}", "stays"),
        (f"{SHINE} if (k == count % 8u) break;", "stays"),
    ],
)
def test_the_array_that_ends_a_block_is_only_read_in_trips_that_read_it(body, outcome):
    result = hoist(spirv := kernel(f"for (uint k = 0u; k < 6u; k++) {{ {body} }}", LIGHTS))
    assert ("OpBitReverse" in operations(result.spirv)) == (outcome == "stays")
    if outcome != "stays":
        assert ("OpBranchConditional" in preamble_operations(result)) == (outcome == "is guarded")
        assert_same_bits(spirv, result, make_buffers=lambda seed: buffers_for(seed) | {2: buffers_for(seed)[0]})


# Slang's loops. `%skip` stands for a `continue` before the test.
IN_A_SWITCH = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %out
OpExecutionMode %main OriginUpperLeft
OpDecorate %out Location 0
OpDecorate %P Block
OpMemberDecorate %P 0 Offset 0
%void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0 %P = OpTypeStruct %uint
%to_P = OpTypePointer PushConstant %P %to_u = OpTypePointer PushConstant %uint %to_out = OpTypePointer Output %uint
%p = OpVariable %to_P PushConstant %out = OpVariable %to_out Output
%zero = OpConstant %uint 0 %one = OpConstant %uint 1 %five = OpConstant %uint 5
%main = OpFunction %void None %fn
%entry = OpLabel %at = OpAccessChain %to_u %p %zero %u = OpLoad %uint %at OpBranch %header
%header = OpLabel %k = OpPhi %uint %zero %entry %next %latch OpLoopMerge %end %latch None OpBranch %body
%body = OpLabel OpSelectionMerge %join None OpSwitch %zero %first
%first = OpLabel %skip = OpIEqual %bool %k %u {leave}
%test = OpLabel %goes_on = OpULessThan %bool %k %five OpSelectionMerge %work None
    OpBranchConditional %goes_on %work %exit
%exit = OpLabel OpBranch %end
%work = OpLabel %sum = OpIAdd %uint %u %k %bits = OpBitReverse %uint %sum OpStore %out %bits OpBranch %join
%join = OpLabel OpBranch %latch
%latch = OpLabel %next = OpIAdd %uint %k %one OpBranch %header
%end = OpLabel OpReturn OpFunctionEnd"""


@pytest.mark.parametrize("leave", ["OpBranch %test", "OpBranchConditional %skip %join %test"])
def test_a_loop_is_counted_through_a_switch_with_one_case(leave, assert_equal):
    result = hoist(spirv := assemble(IN_A_SWITCH.format(leave=leave)))
    assert ("for each of 5 trips" in explanation(result)) == ("%skip" not in leave)
    assert_equal(spirv, result)


BLUR = """#version 450
layout(binding = 0) uniform U { vec2 step; float sigma; };
layout(binding = 1) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    vec4 sum = vec4(0);
    float total = 0.0;
    for (int k = -7; k <= 7; k++) {
        float weight = exp(-0.5 * k * k / (sigma * sigma));
        sum += texture(picture, uv + step * k) * weight;
        total += weight;
    }
    colour = sum / total;
}"""


@pytest.mark.parametrize("name", ["amd-rdna2", "nvidia-ampere", "intel-arc"])
def test_a_gaussian_blur_gains(name, drivers):
    spirv, target = glsl(BLUR, "frag"), load_target(name)
    with Compiler(jobs=1) as compiler:
        found = compiler.compile({"before": spirv, "after": hoist(spirv, forced=(), target=name).spirv}, target)
    cost = target.statistics.cost
    assert found["after"].statistics[cost] < 0.85 * found["before"].statistics[cost]


def test_the_weights_can_be_push_constants(tmp_path):
    (original := tmp_path / "blur.spv").write_bytes(glsl(BLUR, "frag"))
    (result,) = predraw.optimize_files(original, tmp_path / "out.spv", push="4:124", explain=True).files
    assert any("15 trips, moves to offset 16 of the push" in line for line in result.explanation)
    assert [verdict.outcome for verdict in predraw.verify(original, tmp_path / "out.spv").verdicts.values()] == [
        "equal"
    ]
