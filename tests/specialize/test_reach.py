"""A given value reaches no entry point, memory or granted range that it was not meant for."""

import struct

import pytest

import predraw
from predraw.build.paths import Input
from predraw.build.sources import read_shader
from predraw.spirv import Op, decode
from tests.specialize.shaders import assert_equal, optimized
from tests.support.dispatch import run_compute
from tests.support.tools import glsl

KERNELS = """
RWStructuredBuffer<uint> data;
[shader("compute")] [numthreads(8, 1, 1)]
void clear(uint3 id: SV_DispatchThreadID, uniform uint count) { if (id.x < count) data[id.x] = 0; }
[shader("compute")] [numthreads(8, 1, 1)]
void scale(uint3 id: SV_DispatchThreadID, uniform uint mode, uniform uint factor) {
    data[id.x] = mode == 1 ? data[id.x] * factor : data[id.x] / factor;
}
"""
HEAVY = "pow(abs(sin(v) * cos(v)), vec4(2.2))"
SIZED = "layout(constant_id = 0) const int N = 2;"


def stage_with(declarations, body, stage="frag"):
    varyings = "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;"
    return glsl(f"#version 460\n{varyings}\n{declarations}\nvoid main() {{ color = v; {body} }}", stage)


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    path = tmp_path_factory.mktemp("kernels") / "kernels.slang"
    path.write_text(KERNELS)
    return read_shader(Input(path.name, path)).spirv


def test_a_promise_about_one_kernel_is_not_taken_for_another(kernels):
    with pytest.raises(predraw.PredrawError, match=r"push\+0 the entry point 'clear' has \S*count instead.*--entry"):
        predraw.optimize(kernels, assume="mode=1")


@pytest.mark.parametrize(
    "options",
    [{"assume": "mode=1", "entry": "scale"}, {"assume": "mode=1", "guard": True}, {"assume": "factor=1"}],
    ids=["picked", "guarded", "beyond its block"],
)
def test_the_other_kernel_reads_its_own_push_constants(kernels, options):
    result = optimized(kernels, passes="specialize", **options)
    assert result.spirv != kernels
    assert run_compute(result.spirv, {0: b"\1" * 32}, push=struct.pack("II", 5, 0))[0] == bytes(20) + b"\1" * 12


@pytest.mark.parametrize(("spec", "changed"), [("LIGHTS=2", ["frag"]), ("0=2", ["vert", "frag"])])
def test_the_name_of_a_constant_does_not_reach_its_id_in_another_stage(spec, changed):
    stages = {
        stage: stage_with(f"layout(constant_id = 0) const int {name} = 4;", f"color *= {name};", stage)
        for stage, name in (("vert", "BONES"), ("frag", "LIGHTS"))
    }
    result = predraw.optimize_linked(stages, spec=spec)
    assert [stage for stage in stages if result.modules[stage] != stages[stage]] == changed


@pytest.mark.parametrize(
    ("body", "count", "tested"),
    [
        ("if (u.count > 0) color += LAYER(0); if (u.count > 2) color += LAYER(2);", "", set()),
        ("color += LAYER(1); if (u.count > 2) color += LAYER(2); color += LAYER(0);", "", {0, 1}),
        ("if (u.count > 2) color += LAYER(2);", "", {2}),
        ("for (int i = 0; i < u.count; i++) color += LAYER(i);", ",u.count=2", {0, 1}),
        ("for (int i = 0; i < 3; i++) { color += LAYER(i); if (u.count == i + 1) return; }", "", set()),
    ],
    ids=["under unknown branches", "read anyway", "inside the branch", "counted", "after a return"],
)
def test_a_guard_reads_no_further_into_a_final_array_than_the_shader(verifier, body, count, tested):
    block = (
        f"#define LAYER(i) u.w[i] * tan(color + {HEAVY})\nlayout(binding = 0) uniform U {{ int count; float w[8]; }} u;"
    )
    spirv = stage_with(block, body)
    result = optimized(spirv, assume=f"u.w[0]=0,u.w[1]=0,u.w[2]=0{count}", guard=True)
    names = {value.name for value in result.manifest.assumed.values} if result.manifest.assumed else set()
    assert names - {"u.count"} == {f"u.w[{element}]" for element in tested}
    assert_equal(verifier, spirv, result)


@pytest.mark.parametrize(
    ("layout", "grant"), [("binding = 0", {"extend": "0:0:48"}), ("push_constant", {"push": "48:64"})]
)
def test_a_constant_may_not_lengthen_a_block_into_a_grant(layout, grant):
    spirv = stage_with(f"{SIZED} layout({layout}) uniform U {{ vec4 k, a[N]; }} u;", "color *= tan(u.k) + u.a[N - 1];")
    options = {"passes": "specialize,preamble", "preamble": "c", **grant}
    assert optimized(spirv, spec="N=2", **options).manifest.preamble
    with pytest.raises(predraw.PredrawError, match="overlaps"):
        predraw.optimize(spirv, spec="N=4", **options)


@pytest.mark.parametrize(
    ("members", "length", "is_plain"),
    [
        ("vec4 a[N], k;", 1, True),
        ("vec4 k, a[N];", 5, True),
        ("vec4 a[N], k;", 5, False),
        ("vec4 k, a[N];", 0, False),
        ("vec4 k, a[N];", -1, False),
    ],
)
def test_an_array_gets_a_plain_length_only_if_that_is_valid(members, length, is_plain):
    spirv = stage_with(f"{SIZED} layout(binding = 0) uniform U {{ {members} }} u;", "if (N > 0) color += u.a[0] + u.k;")
    module = decode(optimized(spirv, spec=f"N={length}").spirv)
    assert [type.length for type in module.globals if type.op == Op.TypeArray] == [length if is_plain else None]


def test_debug_information_follows_a_computed_length():
    body = "void main() { uint a[N + 1]; a[data[0]] = 1u; data[1] = a[data[2]]; }"
    spirv = glsl(f"#version 460\n{SIZED} layout(binding = 0) buffer B {{ uint data[]; }};\n{body}", "comp", "-gVS")
    module = decode(optimized(spirv, spec="N=4").spirv)
    assert 5 in [value.args[1].integer for value in module.globals if value.op == Op.DebugTypeArray]
