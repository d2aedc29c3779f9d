"""Rounding is told from faults, the search finds inputs, and a run that shows nothing is not called equal."""

import math
import struct

import pytest

from predraw.verifier.request import PUSH
from predraw.verifier.session import Verifier
from tests.support.tools import assemble, disassemble, glsl


def kernel(body, declarations=""):
    return f"""{declarations}
    layout(local_size_x = 64) in;
    layout(binding = 0) readonly buffer In {{ vec4 xs[]; }};
    layout(binding = 1) buffer Out {{ float ys[]; }};
    layout(binding = 2) uniform U {{ mat4 a, b; float u, v; }};
    void main() {{
        uvec3 id = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
        uint i = id.x + size.x * (id.y + size.y * id.z);
        vec4 x = xs[i];
        {body}
    }}"""


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        pytest.param("ys[i] = (a * (b * x)).x - (a * (b * x)).y;", "(a * (b * x)).x", "((a * b) * x).x", id="matrices"),
        pytest.param("precise float s = (x.x + 1e3 * u) - 1e3 * u; ys[i] = s;", "= s", "= x.x", id="cancellation"),
        pytest.param("precise float s = i * u / u; ys[i] = floor(s);", "floor(s)", "float(i)", id="floor"),
        pytest.param("ys[i] = fract(sin(x.x * 12.9898) * 43758.5);", "12.9898", "12.989801", id="hash"),
        pytest.param("ys[i] = step(0.99, fract(sin(x.x * 78.233) * 43758.5));", "78.233", "78.23301", id="stars"),
        pytest.param("float s; if (x.x > 0.5) s = u; ys[i] = s;", "float s;", "float s = 9.0;", id="uninitialized"),
        pytest.param("ys[i] = max(pow(x.x, 2.0 + 0.0 * u), 0.0);", "pow(x.x, 2.0 + 0.0 * u)", "x.x * x.x", id="pow"),
    ],
)
def test_what_vulkan_leaves_open_is_excused(check, body, old, new):
    verdict = check(kernel(body), old, new, groups=(16, 1, 1))
    assert verdict.outcome == "equal", verdict.reason


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        pytest.param("ys[i] = x.x * 3.0 + u;", "3.0", "3.0003", id="small"),
        pytest.param("ys[i] = (a * (b * x)).x;", "a * (b * x)", "(b * a) * x", id="matrices"),
        pytest.param("ys[i] = floor(x.x * 8.0);", "8.0", "8.01", id="floor"),
        pytest.param("ys[i] = x.x < 1.0 ? u : v;", "<", "<=", id="edge value"),
        pytest.param("ys[i] = sqrt(abs(x.x));", "abs(x.x)", "x.x", id="new NaN"),
        pytest.param("ys[i] = fract(sin(x.x) * 43758.5); if (i == 9) ys[i] = u;", "= u", "= v", id="beside a hash"),
    ],
)
def test_a_fault_is_not_excused(check, body, old, new):
    assert check(kernel(body), old, new).outcome == "differs"


@pytest.mark.parametrize("fraction", ["fract(p)", "p - floor(p)"])
def test_a_product_too_large_for_a_fraction_may_get_one_from_fusing(check, fraction):
    source = kernel(f"float p = (1.1 + fract(x.x)) * 16581375.0; ys[i] = i % 2 == 0 ? x.y : {fraction};")
    assert check(source, fraction, "0.5").outcome == "equal"
    assert check(source, fraction, "0.5", exact=True).outcome == "differs"


def test_rounding_that_shows_only_where_a_large_product_has_no_fraction_is_excused(check):
    stars = "step(0.9, fract(sin(x.x * 78.233) * 43758.5))"
    source = kernel(f"ys[i] = i % 2 == 0 ? x.y : fract((1.1 + fract(x.z)) * 16581375.0) == 0.0 ? {stars} : 0.0;")
    assert check(source, "78.233", "78.23301", groups=(16, 1, 1)).outcome == "equal"


@pytest.mark.parametrize(("new", "outcome"), [("(x.x * v) * u", "equal"), ("(x.x * u) * v * 1.1", "differs")])
def test_a_float_that_is_stored_as_an_integer_may_only_round(check, new, outcome):
    source = kernel("ns[i] = floatBitsToUint((x.x * u) * v);", "layout(binding = 3) buffer N { uint ns[]; };")
    assert check(source, "(x.x * u) * v", new).outcome == outcome


DIVERGENT = """layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    vec2 at = uv;
    colour = texture(picture, uv);
    if (int(gl_FragCoord.x) % 2 == 0) { at = uv * 3.0; colour += USE; }
}"""


@pytest.mark.parametrize(
    ("use", "old", "new", "outcome"),
    [
        ("texture(picture, at)", "texture(picture, at)", "texture(picture, at, 2.0)", "equal"),
        ("dFdx(at.x)", "dFdx(at.x)", "dFdx(uv.x)", "equal"),
        ("texture(picture, at, 1.0)", "texture(picture, uv)", "texture(picture, uv, 2.0)", "differs"),
    ],
)
def test_derivatives_are_open_only_where_lanes_have_diverged(check, use, old, new, outcome):
    assert check(DIVERGENT.replace("USE", use), old, new, "frag").outcome == outcome


def test_a_full_screen_triangle_is_drawn_with_few_enough_vertices(check):
    corners = "const vec2 corners[3] = vec2[](vec2(-1), vec2(3, -1), vec2(-1, 3));"
    source = f"{corners} void main() {{ gl_Position = vec4(corners[gl_VertexIndex], 0, 1); }}"
    assert check(source, "vec2(3, -1)", "vec2(2, -1)", "vert").outcome == "differs"


def test_exact_allows_no_rounding(check):
    source = kernel("ys[i] = x.x * 3.0;")
    assert check(source, "3.0", "3.0000002").outcome == "equal"
    assert check(source, "3.0", "3.0000002", exact=True).outcome == "differs"
    assert check(source, "x.x * 3.0", "3.0 * x.x", exact=True).outcome == "equal"


def test_integers_match_exactly(check):
    source = "layout(binding = 0) buffer B { uint n; }; void main() { n = 4000000000u; }"
    assert check(source, "4000000000u", "4000000001u", groups=(1, 1, 1)).difference.optimized == 4000000001


SIZED = """layout(local_size_x = 8, local_size_y = 8) in;
layout(constant_id = 0) const int operation = 0;
layout(constant_id = 1) const int length = 2;
layout(push_constant) uniform P { uint width, height, stride, mode; };
layout(binding = 0) buffer B { float data[]; };
void main() {
    uvec3 id = gl_GlobalInvocationID;
    if (id.x >= width || id.y >= height || id.z > 0) return;
    float steps[length], x = data[id.y * stride + id.x];
    for (int i = 0; i < length; i++) steps[i] = x + i;
    if (operation == 17) x *= 5.0;
    if (mode == 1234) x += 7.0;
    data[id.y * stride + id.x] = x + steps[length - 1];
}
"""


@pytest.mark.parametrize(("old", "new"), [("5.0", "6.0"), ("7.0", "8.0"), ("[length - 1]", "[1]"), ("y * stride", "y")])
def test_the_search_finds_sizes_modes_and_specializations(check, old, new):
    assert check(SIZED, old, new, input_sets=24).outcome == "differs"


def test_a_seed_repeats_a_difference(check):
    first, other = (check(SIZED, "x + i", "x - i", seed=seed).difference for seed in (5, 6))
    assert check(SIZED, "x + i", "x - i", seed=5).difference == first != other


def test_given_inputs_are_used_as_they_are(check):
    buffers = {PUSH: struct.pack("4I", 1, 1, 1, 0), (0, 0): struct.pack("f", 10)}
    options = {"buffers": buffers, "groups": (1, 1, 1), "specialization": {"operation": 17, 1: 3}}
    difference = check(SIZED, "5.0", "6.0", **options).difference
    assert (difference.original, difference.optimized) == (62, 72)
    assert difference.inputs == "1x1x1 workgroups, constant 0 = 17, constant 1 = 3"


def test_coverage_counts_the_blocks_that_no_input_reaches(check):
    verdict = check(kernel("ys[i] = x.x; if (x.x == 123456.0) ys[i] = 0.0;"))
    assert (verdict.outcome, verdict.blocks_reached, verdict.blocks) == ("equal", 2, 3)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("if (x.x == 123456.0) ys[i] = 1.0;", "wrote nothing"),
        ("ys[i] = sqrt(-1.0 - abs(x.x));", "only NaN"),
        ("ys[0] = x.x;", "disagrees with itself"),
        ("while (x.x < 1e6) x.y += u; ys[i] = x.y;", "times out"),
    ],
)
def test_a_run_that_shows_nothing_is_inconclusive(check, body, reason):
    verdict = check(kernel(body), groups=(1, 1, 1), input_sets=2)
    assert verdict.outcome == "inconclusive"
    assert reason in verdict.reason


def test_a_fragment_shader_that_always_discards_is_inconclusive(check):
    assert "wrote nothing" in check("layout(location = 0) out vec4 c; void main() { discard; }", stage="frag").reason


def test_a_difference_on_undefined_behaviour_is_inconclusive(check):
    source = kernel("float table[2] = float[](u, v); ys[i] = table[i + 2];")
    assert "out of range" in check(source, "table[i + 2]", "7.0").reason


def test_a_difference_that_is_all_noise_is_inconclusive(check):
    source = kernel("ys[i] = fract(sin(i * 12.9898 + 1.1) * 4375800.5);")
    assert "rounding" in check(source, "ys[i] = fract(", "ys[i] = 1e-3 + fract(").reason


def test_what_cannot_run_is_inconclusive(check):
    assert "shared memory" in check(kernel("s[i] = u; ys[i] = s[0];", "shared float s[1 << 20];")).reason
    geometry = "layout(points) in; layout(points, max_vertices = 1) out; void main() { EmitVertex(); }"
    assert check(geometry, stage="geom").reason == "verify cannot run geometry shaders"


QUICK = "ys[i] = x.x;"
ENDLESS = "while (x.x < 1e6) x.y = sin(x.y + u); ys[i] = x.y;"


def test_an_original_that_hangs_costs_only_itself():
    quick, endless = (glsl("#version 460\n" + kernel(body)) for body in (QUICK, ENDLESS))
    with Verifier(time_limit=4) as verifier:
        verdict = verifier.verify(endless, quick, groups=(65535, 16, 1), input_sets=2)
        assert (verdict.outcome, verdict.reason) == ("inconclusive", "the original timed out after 4 seconds")
        assert verifier.verify(quick, quick, input_sets=1).outcome == "equal"


@pytest.mark.parametrize(("body", "outcome"), [(ENDLESS, "differs"), (QUICK, "equal")], ids=["endless", "only slow"])
def test_an_optimized_shader_that_takes_long_differs_only_if_its_loop_runs_away(check, monkeypatch, body, outcome):
    call = Verifier._call

    def impatient(*arguments, time_limit=math.inf):
        return call(*arguments, time_limit=time_limit if time_limit == math.inf else 1e-6)

    monkeypatch.setattr(Verifier, "_call", impatient)
    verdict = check(kernel(QUICK), QUICK, body)
    assert (verdict.outcome, "the optimized shader hangs" in verdict.reason) == (outcome, outcome == "differs")


def test_every_entry_point_is_run(verifier):
    text = disassemble(glsl("#version 460\nlayout(binding = 0) buffer B { uint n; }; void main() { n = 77u; }"))
    function = text[text.index("%main = OpFunction") :]
    second = function.replace("%main", "%other").replace("%5 ", "%105 ").replace("%uint_77", "%second")
    pointer = next(line.split()[0] for line in function.splitlines() if "OpAccessChain" in line)
    text = text.replace("OpExecutionMode", 'OpEntryPoint GLCompute %other "other"\nOpExecutionMode', 1)
    text = text.replace("OpSource", "OpExecutionMode %other LocalSize 1 1 1\nOpSource", 1)
    text = text.replace("%main = OpFunction", "%second = OpConstant %uint 88\n%main = OpFunction")
    text += second.replace(f"{pointer} ", "%pointer ")
    verdict = verifier.verify(assemble(text), assemble(text.replace("%uint 88", "%uint 89")), input_sets=2)
    assert verdict.reason.startswith("entry point other: n of B")


def test_a_wrong_index_that_spare_workgroups_would_hide_differs(check):
    source = """layout(local_size_x = 64) in;
    layout(binding = 0) writeonly buffer Out { uint ys[]; };
    layout(push_constant) uniform P { uint size; };
    void main() {
        uint block = gl_WorkGroupID.x * 4 + gl_LocalInvocationID.x / 16, at = block * 16 + gl_LocalInvocationID.x % 16;
        if (at < size / 512 && gl_WorkGroupID.yz == uvec2(0)) ys[at] = at + 7;
    }"""
    assert check(source, "* 4 +", "* 4 -").outcome == "differs"
