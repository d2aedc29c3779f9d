"""The default level is as accurate as the source. `--fast-math` shows that each input would reveal the harm."""

import numpy as np
import pytest

from predraw.verifier.instrument.stages import VERTICES
from tests.floats.scenes import PRECISION, attributes, packed, perspective, rigid
from tests.preamble.running import UNIFORMS, hoist, kernel, operations, uniforms_from_cpu
from tests.support.dispatch import run_compute
from tests.support.tools import glsl, glsl_file
from tools.fuzzing.drawing import draw_positions

HALF_SCREEN = np.array([960, 540])


def run(spirv, buffers, groups=2, **options):
    """Binding 1 as floats, after optimizing."""
    result = hoist(spirv, explain=False, **options)
    added = {UNIFORMS: uniforms_from_cpu(result, buffers)} if result.manifest and result.manifest.preamble else {}
    return np.frombuffer(run_compute(result.spirv, buffers | added, groups=(groups, 1, 1))[1], "f4")


def results_of(spirv, uniforms, words, **options):
    """The `x` of a `kernel`, whose `u.f` starts with `uniforms` and whose `r` takes 128 `words`."""
    buffers = {0: (bytes(128) + packed(uniforms)).ljust(400, b"\0"), 1: packed(words).ljust(1024, b"\0")}
    return run(spirv, buffers, **options)[128:]


def on_screen(clip):
    return clip[:, :2].astype("f8") / clip[:, 3:] * HALF_SCREEN


def split(values):
    high = values.astype("f4")
    return high, (values - high).astype("f4")


@pytest.mark.parametrize("forced", [(), ("preamble",)])
def test_a_vertex_far_from_the_origin_stays_put(forced, device):
    random = np.random.default_rng(0)
    camera = np.array([6.4e6, 1.2e6, -3.3e6]) + random.random(3)
    relative = random.uniform((-1, -1, 4), (1, 1, 6), (VERTICES, 3))
    uniforms = {0: packed(perspective(), *([*part, 0] for part in split(camera)))}
    exact = on_screen(np.c_[relative, np.ones(VERTICES)] @ perspective().T)

    def pixels_moved(**options):
        result = hoist(glsl_file(PRECISION / "rte.vert"), forced=forced, **options)
        clip = draw_positions(device, result, uniforms, attributes(*split(camera + relative)))
        return np.abs(on_screen(clip) - exact).max()

    assert pixels_moved() < 0.001
    assert not forced or pixels_moved(fast_math=True) > 10


def test_a_point_far_from_the_origin_stays_put_in_a_compute_shader():
    spirv = glsl_file(PRECISION / "rte.comp")
    buffers = {at: (PRECISION / f"rte.{name}.bin").read_bytes() for at, name in enumerate("uv")}
    before = on_screen(np.frombuffer(run_compute(spirv, buffers)[1], "f4").reshape(-1, 8)[:64, :4])

    def pixels_moved(**options):
        return np.abs(on_screen(run(spirv, buffers, 1, **options).reshape(-1, 8)[:64, :4]) - before).max()

    assert pixels_moved() < 0.001
    assert pixels_moved(fast_math=True) > 1


@pytest.mark.parametrize(
    ("expression", "sign"),
    [
        ("t - u.f[0].x - u.f[0].y", 1),
        ("t + u.f[0].x + u.f[0].y", -1),
        ("u.f[0].y + (u.f[0].x + t)", -1),
        ("(vec2(t, r) + u.f[0].xz + u.f[0].yw).x", -1),
        ("age(t) - u.f[0].y", 1),
        ("fma(t, u.f[1].x, 0.0) + u.f[0].x + u.f[0].y", -1),
        ("dot(vec2(t, 0), u.f[1].xy) + u.f[0].x + u.f[0].y", -1),
    ],
)
def test_a_sum_that_cancels_keeps_its_digits(expression, sign):
    spirv = kernel(f"float t = uintBitsToFloat(r); x = {expression};", "float age(float t) { return t - u.f[0].x; }")
    inputs = [sign * 1e7, -sign * 0.125, 0, 0, 1], 1e7 + np.arange(128)
    assert list(results_of(spirv, *inputs)) == list(np.arange(128) + 0.125)
    assert list(results_of(spirv, *inputs, fast_math=True)) != list(np.arange(128) + 0.125)


def test_a_uniform_that_hides_a_rounding_error_from_the_driver_is_not_folded():
    spirv = kernel("float a = uintBitsToFloat(r), b = u.f[0].y, s = a + b; x = b - (s * u.f[0].x - a);")
    inputs = [1, 0.125], [1e7] * 128
    assert set(results_of(spirv, *inputs, assume="u.f[0].x=1", forced=())) == {0.125}
    assert set(results_of(spirv, *inputs, assume="u.f[0].x=1", forced=(), fast_math=True)) == {0}


def test_a_sprite_sheet_of_any_width_gives_the_right_cell():
    spirv, frames = glsl_file(PRECISION / "atlas_cell.comp"), np.arange(256)

    def wrong_widths(**options):
        result = hoist(spirv, **options)
        assert "Sin" not in operations(result.spirv)
        for columns in range(1, 130):
            buffers = {0: packed([columns, 0.5, 0, 0]), 1: bytes(16 * len(frames))}
            buffers[UNIFORMS] = uniforms_from_cpu(result, buffers)
            cells = np.frombuffer(run_compute(result.spirv, buffers, groups=(4, 1, 1))[1], "f4").reshape(-1, 4)
            if not np.array_equal(cells[:, :2], np.c_[frames % columns, frames // columns]):
                yield columns

    assert not list(wrong_widths())
    assert next(wrong_widths(fast_math=True)) == 41


def test_a_sprite_keeps_the_divisions_that_pick_its_cell():
    spirv = glsl_file(PRECISION / "sprite.frag")
    left = operations(hoist(spirv).spirv)
    assert "OpFMod" in left and left[left.index("Floor") - 1] == "OpFDiv"
    assert {"OpFMod", "OpFDiv"}.isdisjoint(operations(hoist(spirv, fast_math=True).spirv))


HELPERS = """#extension GL_EXT_spirv_intrinsics : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
shared float common_cells[64];
float kept;
float ratio(float a) { return a / u.f[0].x; }
void cut(inout float a) { a = floor(a); }"""


@pytest.mark.parametrize(
    "body",
    [
        "x = trunc(t / c);",
        "x = float(int(t / c));",
        "x = t / c - fract(t / c) >= 1.0 ? 1.0 : 0.0;",
        "x = step(1.0, t / c);",
        "x = 1.0 + sign(t / c - 1.0);",
        "x = -ceil(-abs(min(t / c, 9.0)));",
        "x = floor(t / c * 4.0) - 3.0;",
        "x = floor((vec2(t, id) / u.f[0].xx).yx).y;",
        "x = floor(t * u.f[0].y / c);",
        "modf(t / c, x);",
        "x = ratio(t); cut(x);",
        "kept = ratio(t); x = floor(kept);",
        "x = floor(id < 999u ? t / c : 0.5);",
        "x = 0.0; for (uint k = 0u; k <= u.i[0].x + 1u; k++) { x = floor(kept); kept = t / c; }",
        "float cells[4]; cells[id & 3u] = t / c; x = floor(cells[(id + u.i[0].x) & 3u]);",
        "common_cells[id & 63u] = t / c; barrier(); x = floor(common_cells[id & 63u ^ 1u]);",
        "data[id] = floatBitsToUint(t / c); x = floor(uintBitsToFloat(data[id + u.i[0].x]));",
        "x = floor(subgroupShuffleXor(t / c, 1u));",
    ],
)
def test_a_whole_quotient_stays_whole_on_its_way_to_a_jump(body):
    spirv = kernel(f"float t = uintBitsToFloat(r), c = u.f[0].x; kept = 0.0; {body}", HELPERS)
    inputs = [41, 1], [41] * 128
    assert set(results_of(spirv, *inputs)) == {1}
    assert set(results_of(spirv, *inputs, fast_math=True)) == {0}


def test_a_quotient_stays_on_its_way_through_a_function_that_is_not_inlined():
    declarations = "float cell(float a) { return floor(a) * 3.0 + a * a - 3.0; }"
    spirv = kernel("x = uintBitsToFloat(r); x = cell(x / u.f[0].x) * cell(x / u.f[0].y);", declarations)
    assert "OpFunctionCall" in operations(hoist(spirv, prefer="size").spirv)
    assert set(results_of(spirv, [41, 41], [41] * 128, prefer="size")) == {1}


GRAPHICS = """#version 450
layout(binding = 0) uniform U { float c; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 smoothly;
layout(location = 1) %s in vec2 flatly;
layout(location = 0) out vec2 result;
void main() { result = vec2(0); %s }"""


@pytest.mark.parametrize(
    ("stage", "body", "stays"),
    [
        ("vert", "gl_Position = vec4(0); result = flatly / c;", True),
        ("vert", "gl_Position = vec4(0); result.x = mix(flatly.x / c, tan(c), exp(c));", True),
        ("frag", "gl_FragDepth = flatly.x / c;", True),
        ("frag", "result = texture(image, flatly / c).xy;", True),
        ("frag", "result = texture(image, gl_FragCoord.xy / c).xy;", True),
        ("frag", "result = texture(image, floor(smoothly) / c).xy;", True),
        ("frag", "result = sqrt(flatly / c - 1.0);", True),
        ("frag", "result = texture(image, (smoothly - 0.5) / c).xy;", False),
        ("frag", "result = flatly / c;", False),
    ],
)
def test_a_quotient_stays_if_a_jump_may_be_out_of_sight(stage, body, stays):
    spirv = glsl(GRAPHICS % ("flat" * (stage == "frag"), body), stage)
    assert ("OpFDiv" in operations(hoist(spirv).spirv)) == stays


def test_smoothstep_ends_at_exactly_one():
    spirv = kernel("x = smoothstep(0.0, u.f[0].x, uintBitsToFloat(r));")
    assert "SmoothStep" not in operations(hoist(spirv).spirv)
    assert set(results_of(spirv, [41], [41] * 128)) == {1}


def test_a_product_with_extreme_constants_keeps_its_order():
    spirv = kernel("x = uintBitsToFloat(r) * 1e30 * u.f[0].x * u.f[0].y;")
    assert results_of(spirv, [1e9, 1e9], [1e-30] * 128) == pytest.approx(1e18)


@pytest.mark.parametrize(
    "change",
    [
        ("", ""),
        ("gl_Position = c.lens*eye;", "gl_Position = c.lens*vec4(eye.xyz, 1); gl_Position.y = -gl_Position.y;"),
        ("c.lens*eye", "mat4(1,0,0,0, 0,-1,0,0, 0,0,1,0, 0,0,0,1) * (c.lens*eye)"),
    ],
    ids=["plain", "negated", "flipped"],
)
def test_close_sheets_keep_their_order_in_depth(change, device):
    spirv = glsl((PRECISION / "split_projection.vert").read_text().replace(*change), "vert")

    def swapped(result):
        random, count = np.random.default_rng(0), 0
        for _ in range(8):
            to_eye = rigid(random, random.uniform(-300, 300, 3))
            near = random.uniform((-9, -9, 90), (9, 9, 110), (VERTICES // 2, 3))
            sheets = (np.r_[near, near * 1.0003] - to_eye[:3, 3]) @ to_eye[:3, :3]
            clip = draw_positions(device, result, {0: packed(perspective(), to_eye)}, attributes(sheets))
            front, back = np.split(clip[:, 2] / clip[:, 3], 2)
            count += (front > back).sum()
        return count

    assert swapped(hoist(spirv)) == 0
    assert swapped(hoist(spirv, fast_math=True)) > 0


PROJECTING = """#version 450
layout(binding = 0) uniform U { mat4 P, V, T; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 result;
void main() { vec4 clip = P * (V * p); %s }"""


@pytest.mark.parametrize(
    ("stage", "body", "is_merged"),
    [
        ("vert", "gl_Position = T * clip;", True),
        ("vert", "gl_Position = T * vec4(clip.xyz / clip.w, 1);", False),
        ("frag", "result = T * (clip / clip.w);", False),
        ("frag", "result = T * textureProj(image, clip);", False),
        ("frag", "result = vec4(clip.xy / clip.z, 0, 1);", False),
        ("frag", "result = vec4(clip.xyz, 1);", True),
    ],
)
def test_a_matrix_before_a_perspective_division_is_not_merged(stage, body, is_merged):
    result = hoist(glsl(PROJECTING % body, stage))
    assert ("multiplied the uniform matrices" in str(result.explanation)) == is_merged
