"""`verify --time` times the shader, and says so when it does not."""

import pytest

import predraw
from predraw.verifier.session import Verifier
from tests.support.drivers import require_drivers
from tests.support.tools import ROOT, glsl

WORK = "for (int k = 0; k < %d; k++) x = sin(x) * x.yzwx + 0.5;"
# Each leaves early if a built-in is outside the range of the verified dispatch or draw.
STAGES = {
    "comp": """layout(local_size_x = 8, local_size_z = 2) in; layout(binding = 0) buffer B { vec4 given[4096], o[]; };
        void main() { uvec3 p = gl_GlobalInvocationID; if (p.z >= 4 || gl_NumWorkGroups.z > 2) return;
            uint i = p.x + 512 * p.y + 2048 * p.z; vec4 x = given[i & 4095]; WORK o[i] = x; }""",
    "vert": """layout(location = 0) in vec4 a; layout(location = 0) out vec4 o; layout(location = 1) out vec4 unset;
        void main() { gl_Position = a; o = a; if (gl_VertexIndex >= 96 || gl_InstanceIndex > 300) return;
            vec4 x = a; WORK o = x; }""",
    "frag": """layout(location = 0) in vec4 a; layout(location = 0) out vec4 o; layout(location = 2) out ivec2 n;
        void main() { if (gl_FragCoord.x > 48) discard; vec4 x = a; WORK o = x; n = ivec2(1); }""",
}


@pytest.fixture(scope="module")
def timed():
    require_drivers()
    with Verifier() as verifier:

        def run(before, after, **options):
            verdict = verifier.verify(before, after, time=True, input_sets=2, **options)
            assert verdict.timing, verdict.reason
            return verdict.timing

        yield run


def shader(stage, work):
    return glsl("#version 460\n" + STAGES[stage].replace("WORK", work), stage)


@pytest.mark.parametrize("stage", STAGES)
def test_the_ratio_follows_the_arithmetic(timed, stage):
    # The second loop changes no result, but the driver cannot know that.
    half = shader(stage, WORK % 40)
    whole = shader(stage, f"{WORK % 40} vec4 kept = x; {WORK % 40} x = x.x == 123.25 ? x : kept;")
    timing = timed(whole, half)
    assert timing.is_conclusive and 0.45 <= timing.ratio <= 0.65, timing.describe()
    assert timing.original > 10 * timing.empty and timing.break_even == 0
    # One in twenty intervals of 95% misses.
    assert any(low <= 1 <= high for low, high in (timed(half, half).interval for _ in range(3)))


@pytest.mark.parametrize("stage", STAGES)
def test_a_shader_that_does_next_to_nothing_is_inconclusive(timed, stage):
    body = {
        "comp": "layout(binding = 0) buffer B { uint n; }; layout(local_size_x = 64) in;"
        "void main() { if (gl_GlobalInvocationID.x == 0) n = 1; }",
        "vert": "layout(location = 0) in vec4 a; void main() { gl_Position = a; }",
        "frag": "layout(location = 0) out vec4 o; void main() { o = vec4(0.25); }",
    }
    spirv = glsl("#version 460\n" + body[stage], stage)
    timing = timed(spirv, spirv)
    assert timing.describe().startswith("inconclusive: bound by something else"), timing.describe()


@pytest.mark.parametrize("has_check", [True, False])
def test_a_bounds_check_does_not_hide_the_gain(timed, has_check):
    source = (ROOT / "tests" / "shaders" / "timing" / "img.comp").read_text()
    spirv = glsl(source if has_check else source.replace("return;", ";"))
    result = predraw.optimize(spirv, bind="auto")
    timing = timed(spirv, result.modules["shader.spv"], manifest=result.manifest, files=result.files)
    # About 0.09: what remains is the image's load and store. With invocations that leave at the check, it was 0.86.
    assert timing.ratio < 0.15, timing.describe()
    saved = timing.original * (1 - timing.ratio) / timing.invocations
    assert timing.preamble > 0 and timing.break_even == pytest.approx(timing.preamble / saved, abs=1)


def test_a_shader_that_draws_tickets_is_not_repeated(timed):
    spirv = glsl(
        "#version 460\nlayout(binding = 0) buffer B { uint count, list[]; };"
        "void main() { list[atomicAdd(count, 1) & 255] = 7; }"
    )
    assert timed(spirv, spirv, groups=(1, 1, 1)).workload == "1x1x1 workgroups, 1 time"
