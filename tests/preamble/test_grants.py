"""Where the values go, what the preamble may read, and what the manifest says of both."""

import struct

import pytest

import predraw
from predraw.spirv import StorageClass, decode
from tests.preamble.running import (
    GRANT,
    buffers_for,
    explanation,
    hoist,
    kernel,
    operations,
    preamble_operations,
    uniforms_from_cpu,
    uniforms_from_gpu,
)
from tests.support.tools import glsl, validate

WAVES = "x = x * sin(u.f[1].y) + exp(u.f[3].x * u.last);"
PUSH = "layout(push_constant) uniform P { float speed; layout(offset = 32) vec2 drift; } p;"


def test_without_storage_nothing_changes_and_explain_says_what_it_would_save():
    spirv = kernel(WAVES + "x *= cos(u.f[2].x) * log(u.f[2].y);")
    result = hoist(spirv, forced=(), bind=None)
    assert result.spirv == spirv and result.manifest is None
    assert "--bind or --push would let it save" in explanation(result)


def test_the_manifest_names_exactly_what_is_read():
    result = hoist(kernel(WAVES + "x *= cos(p.drift.y + u.f[u.i[0].x].w);", PUSH), name="waves.comp.spv")
    preamble, (resource,) = result.manifest.preamble, result.manifest.resources
    assert preamble.inputs == (
        ("uniform-buffer", 0, 0, ((0, 4), (140, 116), (384, 4))),
        ("push-constants", None, None, ((36, 4),)),
    )
    assert resource[:4] == ("uniforms", "uniform-buffer", ("compute",), 16) and resource.binding == 11
    assert (preamble.output, preamble.symbol) == ((0, 12), "waves_comp_preamble")
    assert set(result.files) == {resource.data, preamble.spirv, preamble.c}
    assert preamble.cost > preamble.saving > 0 and f"at {preamble.break_even} invocations" in explanation(result)


@pytest.mark.parametrize(("form", "suffixes"), [("c", ["bin", "h"]), ("spirv", ["bin", "spv"])])
def test_only_the_forms_asked_for_are_written(form, suffixes, assert_equal):
    spirv = kernel(WAVES)
    result = hoist(spirv, preamble=form)
    assert sorted(name.rpartition(".")[2] for name in result.files) == suffixes
    assert_equal(spirv, result)


def test_the_three_forms_agree(assert_equal):
    body = """vec4 v = inverse(u.m[0] + mat4(4)) * u.m[1] * normalize(u.f[0]);
        for (uint k = 0u; k < u.i[0].x; k++) v = u.f[k & 7u].x > 0.0 ? cos(v) : v * 0.5;
        x = dot(v, vec4(x, id, r & 3u, 1)) * atan(u.f[2].x, u.f[2].y);"""
    spirv = kernel(body)
    result = hoist(spirv)
    for buffers in map(buffers_for, range(5)):
        on_gpu, on_cpu = (
            [value for (value,) in struct.iter_unpack("<f", run(result, buffers))]
            for run in (uniforms_from_gpu, uniforms_from_cpu)
        )
        assert any(on_cpu) and on_gpu == pytest.approx(on_cpu, abs=1e-4)
    assert_equal(spirv, result, preamble="c")
    assert_equal(spirv, result, preamble="spirv")


@pytest.mark.parametrize("declaration", ["", PUSH])
def test_push_constants_extend_the_shaders_block(declaration, assert_equal):
    spirv = kernel(WAVES + "x *= p.speed;" * bool(declaration), declaration)
    result = hoist(spirv, bind=None, push="16:16")
    (resource,) = result.manifest.resources
    assert (resource.descriptor, resource.offset) == ("push-constants", 16)
    assert len(decode(result.spirv).variables(StorageClass.PushConstant)) == 1
    assert not {"Sin", "Exp"} & set(operations(result.spirv))
    assert_equal(spirv, result)


def test_push_constants_fill_before_the_buffer(assert_equal):
    spirv = kernel(WAVES)
    result = hoist(spirv, push="0:4", preamble="c")
    assert [(resource.descriptor, resource.size) for resource in result.manifest.resources] == [
        ("uniform-buffer", 16),
        ("push-constants", 4),
    ]
    assert_equal(spirv, result)


def test_short_space_goes_to_the_dearest_value():
    result = hoist(kernel("x = x * (u.f[0].x + 1.0) + atan(u.f[1].x, u.f[1].y);"), bind=None, push="0:4")
    assert "Atan2" not in operations(result.spirv) and "no room" in explanation(result)


@pytest.mark.parametrize(("listed", "left"), [("0:0", {"Cos"}), ("push", {"Sin"}), ("0:*,push", set())])
def test_the_list_of_inputs_replaces_the_default(listed, left):
    result = hoist(kernel("x = x * sin(u.f[0].x) + cos(p.speed);", PUSH), preamble_inputs=listed)
    assert {"Sin", "Cos"} & set(operations(result.spirv)) == left


RESOURCES = """layout(binding = 2) uniform sampler2D picture;
layout(binding = 3) readonly buffer Exposure { float gain; };"""


def test_images_and_storage_buffers_are_read_only_when_listed(assert_equal):
    spirv = kernel("x *= textureLod(picture, u.f[0].xy, 0.0).x; if (u.last > 0.0) x *= exp(gain);", RESOURCES)
    assert [entry.binding for entry in hoist(spirv).manifest.preamble.inputs] == [0]
    assert "OpImageSampleExplicitLod" in operations(hoist(spirv, preamble_inputs="0:*").spirv)
    result = hoist(spirv, preamble_inputs="0:*", preamble="spirv")
    kinds = [entry.descriptor for entry in result.manifest.preamble.inputs]
    assert kinds == ["uniform-buffer", "combined-image-sampler", "storage-buffer"]
    assert not {"OpImageSampleExplicitLod", "Exp"} & set(operations(result.spirv))
    assert "OpBranchConditional" in preamble_operations(result)
    assert_equal(spirv, result)


def test_a_listed_buffer_that_the_shader_writes_is_not_read():
    result = hoist(kernel("r ^= bitfieldReverse(data[1000]);"), preamble_inputs="0:*")
    assert result.manifest.preamble is None


def test_an_implicit_level_becomes_zero_gradients(assert_equal):
    source = """#version 450
    layout(binding = 0) uniform sampler2D picture;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 colour;
    void main() { colour = uv.x * texture(picture, vec2(0.3)) + uv.y * texture(picture, vec2(0.6), 1.0); }"""
    spirv = glsl(source, "frag")
    result = hoist(spirv, preamble_inputs="0:0", preamble="spirv")
    assert operations(result.spirv).count("OpImageSampleImplicitLod") == 1
    assert "OpImageSampleExplicitLod" in preamble_operations(result)
    assert_equal(spirv, result)


def test_linked_stages_share_a_value(assert_equal):
    head = "#version 450\nlayout(binding = 0) uniform U { float angle, size; };"
    vertex = "layout(location = 0) in vec4 p; void main() { gl_Position = p * cos(angle); }"
    fragment = "layout(location = 0) out vec4 c; void main() { c = (gl_FragCoord + cos(angle)) * sqrt(abs(size)); }"
    stages = {"a.vert.spv": glsl(head + vertex, "vert"), "a.frag.spv": glsl(head + fragment, "frag")}
    result = predraw.optimize_linked(stages, bind=GRANT, passes="preamble")
    assert preamble_operations(result).count("Cos") == 1
    assert result.manifest.resources[0].stages == ("vertex", "fragment")
    for name, spirv in stages.items():
        assert "Cos" not in operations(validate(result.modules[name]))
        assert_equal(spirv, result, name)
