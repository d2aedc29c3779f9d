"""Shaders that were once miscompiled, made invalid, or moved against a promise."""

import numpy as np
import pytest

import predraw
from tests.preamble.running import (
    GRANT,
    UNIFORMS,
    assert_same_bits,
    buffers_for,
    hoist,
    kernel,
    operations,
    preamble_operations,
)
from tests.preamble.test_regrouping import FREM, REGROUPED
from tests.support.dispatch import run_compute
from tests.support.tools import assemble, disassemble, glsl


def assert_close(spirv, result, buffers=None, compared=slice(128, 192)):
    """`verify` takes a kernel's `x` for an integer that rounding moves, and so would excuse any value."""
    buffers = buffers or buffers_for(0)
    given = {(0, binding): data for binding, data in buffers.items()}
    stored = predraw.run_preamble(result.manifest, given, files=result.files)
    found = run_compute(result.spirv, buffers | {UNIFORMS: stored.uniforms.tobytes()}, push=stored.push.tobytes())[1]
    before, expected, found = (
        np.frombuffer(data, "f4")[compared] for data in (buffers[1], run_compute(spirv, buffers)[1], found)
    )
    assert np.isfinite(expected).all()
    assert (expected != before).any()
    np.testing.assert_allclose(found, expected, 1e-4, 1e-4)


def floats(*values):
    return np.array(values, "f4").tobytes()


@pytest.mark.parametrize("body", [body for body in REGROUPED if body.startswith("x")])
def test_regrouped_floats_are_close(body):
    spirv = kernel(body, FREM)
    assert_close(spirv, hoist(spirv, fast_math=True))


def test_a_divisor_that_a_constant_loop_computes_still_divides():
    spirv = kernel("""
        float total = 0.0;
        for (int i = 1; i < 5; i++) total += float(i);
        x = dot(vec3(x, id, r & 7u) / total * u.f[0].x * u.f[0].y, vec3(1));""")
    assert_close(spirv, hoist(spirv))


def test_a_regrouping_that_reaches_inside_another_is_taken_back_with_it():
    spirv = kernel("""
        float d = u.f[0].x;
        if (r > 7u) x /= d;
        else { vec3 v = vec3(x) / d; x = dot(v * tan(u.f[1].x) * acos(u.f[1].y), v.zyx + vec3(id, r, 1)); }""")
    assert_close(spirv, hoist(spirv, bind=None, push="0:4"))


def test_a_branch_on_the_result_of_a_loop():
    spirv = kernel("""
        uint i = 0u, k = 0u;
        bool odd;
        do { k = (k + u.i[0].y) % 3u; odd = k == 1u; } while (++i < u.i[0].x);
        if (odd) k = k * k; else k = k + 9u;
        r ^= k;""")
    assert_same_bits(spirv, hoist(spirv))


@pytest.mark.parametrize(
    "loop",
    [
        "for (float t = 27.0; t > 1.0; t /= abs(u.f[0].x) + 2.0) { x += t * x; total += 1.0; }",
        "for (int i = 0; i < 8; i++) { float w = fract(sin(float(i) + u.f[0].x) * 4375.5); x += w * x; total += w; }",
        "for (int i = 0; i < 8; i++) { float w = fract(sin(float(i)) * 4375.5); x += w * x; total += w * m; }",
        "for (mediump float t = 0.0; t < 1.0; t += m) { x += t * x; total += 1.0; }",
    ],
)
def test_a_loop_that_depends_on_rounding_runs_on_one_side_only(loop):
    source = f"""#version 310 es
        layout(binding = 0) uniform U {{ vec4 f[8]; float last; }} u;
        layout(binding = 2) uniform V {{ mediump float m; }};
        layout(binding = 1) buffer B {{ float x; }};
        void main() {{ float total = 0.0; {loop} x = x * sqrt(u.f[1].x) / total; }}"""
    spirv = glsl(source)
    result = hoist(spirv)
    assert "OpLoopMerge" not in preamble_operations(result)
    assert_close(spirv, result, {0: floats(*[0.7] * 36), 1: floats(0.5), 2: floats(0.125)}, slice(1))


def test_smooth_weights_may_be_summed_on_both_sides():
    loop = "for (int i = 0; i < 8; i++) { float w = exp(i * u.f[0].x); x += w * x; total += w; }"
    spirv = kernel(f"float total = 0.0; {loop} x /= total;")
    result = hoist(spirv)
    assert "OpLoopMerge" in preamble_operations(result)
    assert_close(spirv, result)


@pytest.mark.parametrize("jump", ["atan(w, -1.0)", "refract(vec2(w, 1), vec2(0, 1), 1.5).x", "floor(w)"])
def test_no_discontinuous_function_of_a_weight_is_summed_on_the_other_side(jump):
    loop = f"for (float w = u.f[0].x, i = 0.0; i < 8.0; i++) {{ w = sin(w * 3.0); x += w * x; total += {jump}; }}"
    spirv = kernel(f"float total = 0.0; {loop} x = x * sqrt(abs(u.f[1].x)) + total;")
    result = hoist(spirv)
    assert "OpLoopMerge" not in preamble_operations(result)
    assert_close(spirv, result)


def test_an_inexact_value_without_room_keeps_what_jumps_with_it():
    spirv = kernel("vec4 t = sin(u.f[0]); x = x * exp(floor(t.x * 8.0)) + dot(fract(t * x), vec4(1));")
    result = hoist(spirv, bind=None, push="0:4")
    assert "Floor" in operations(result.spirv)
    assert_close(spirv, result)


@pytest.mark.parametrize(
    ("stage", "head", "body"),
    [
        ("vert", "", "gl_Position = p; if (cos(angle) > 0.5) return; gl_Position = -p;"),
        ("vert", "layout(binding = 1) buffer B { float s[]; };", "s[0] = cos(angle); gl_Position = p * s[int(p.x)];"),
        (
            "geom",
            "layout(points) in; layout(points, max_vertices = 2) out;",
            "gl_Position = p[0]; if (cos(angle) > 0.5) EmitVertex(); gl_Position = -p[0]; EmitVertex();",
        ),
    ],
)
def test_what_affects_an_invariant_output_indirectly_stays(stage, head, body):
    source = f"""#version 450
        {head}
        layout(binding = 0) uniform U {{ float angle; }};
        layout(location = 0) in vec4 p{"[]" * (stage == "geom")};
        invariant gl_Position;
        void main() {{ {body} }}"""
    assert "Cos" in operations(hoist(glsl(source, stage)).spirv)


@pytest.mark.parametrize("value", ["float(h[n])", "float(uint(b[n].x))", "vec4(h4[n]).y"])
def test_a_guarded_read_of_a_type_that_is_only_stored(value):
    source = f"""#version 450
        #extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_shader_8bit_storage : require
        layout(binding = 0) uniform U {{ int n; }};
        layout(binding = 2) readonly buffer S {{ float16_t h[4]; u8vec2 b[4]; f16vec4 h4[4]; }};
        layout(binding = 1) buffer B {{ float x; }};
        void main() {{ if (n > 0) x *= sqrt({value}) * cos(n); }}"""
    spirv = glsl(source)
    result = hoist(spirv, preamble_inputs="0:0,0:2")
    assert "Cos" in preamble_operations(result)
    halves = np.linspace(1.1, 3.3, 24).astype("f2").tobytes()
    assert_close(spirv, result, {0: np.int32([2, 0, 0, 0]).tobytes(), 1: floats(0.5), 2: halves}, slice(1))


def test_a_buffer_that_a_stage_without_inputs_writes_is_not_read():
    block = "#version 450\nlayout(binding = 1) %s buffer B { float s; };"
    vertex = block % "coherent" + "void main() { s = 2.0; gl_Position = vec4(0); }"
    fragment = block % "readonly" + "layout(location = 0) out vec4 c; void main() { c = gl_FragCoord * cos(s); }"
    stages = {"a.vert.spv": glsl(vertex, "vert"), "a.frag.spv": glsl(fragment, "frag")}
    result = predraw.optimize_linked(stages, bind=GRANT, passes="preamble", preamble_inputs="0:1")
    assert result.manifest.preamble is None


def test_controls_for_half_precision_cover_unpacking():
    text = disassemble(kernel("x *= sqrt(unpackHalf2x16(u.i[0].x).x);", environment="vulkan1.2"))
    text = text.replace("OpCapability Shader", "OpCapability Shader\nOpCapability DenormFlushToZero")
    text = text.replace("LocalSize 64 1 1", "LocalSize 64 1 1\nOpExecutionMode %main DenormFlushToZero 16")
    assert "UnpackHalf2x16" in operations(hoist(assemble(text, "vulkan1.2")).spirv)


def test_a_decorated_operation_does_not_vouch_for_a_plain_one():
    body = "precise float a = fma(u.f[0].x, u.f[0].y, 2.0); x = x * a + fma(u.f[1].x, u.f[1].y, 2.0);"
    text = disassemble(kernel(body)).replace("OpExtInst %float %1 Fma", "OpFmaKHR %float")
    first = next(line.split()[0] for line in text.splitlines() if "OpFmaKHR" in line)
    text = text.replace("OpCapability Shader", 'OpCapability Shader\nOpCapability FMAKHR\nOpExtension "SPV_KHR_fma"')
    text = text.replace("OpDecorate", f"OpDecorate {first} RelaxedPrecision\nOpDecorate", 1)
    assert operations(hoist(assemble(text)).spirv).count("OpFmaKHR") == 2


@pytest.mark.parametrize(
    "options", [{"preamble_inputs": "0:*"}, {"bind": ["tables=0:10:uniform", "uniforms=0:11", "preamble-output=0:12"]}]
)
def test_the_application_need_not_pass_our_tables_to_the_preamble(options):
    table = ", ".join(f"{number * 2654435761 % 2**32}u" for number in range(64))
    spirv = kernel("r ^= T[r & 63u] + T[u.i[0].x] / 7u;", f"const uint T[] = {{{table}}};")
    result = hoist(spirv, forced=("tables", "preamble"), **options)
    assert not result.manifest.preamble or all(entry.binding == 0 for entry in result.manifest.preamble.inputs)
    assert_same_bits(spirv, result, seeds=1)
