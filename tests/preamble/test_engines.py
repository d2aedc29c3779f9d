"""The ways in which engines spell their data. Each once kept its work in the shader."""

import json
import re

import pytest

import predraw
from predraw.analysis.memory import root_of
from predraw.build.paths import Input
from predraw.build.sources import read_shader
from predraw.spirv import Decoration, Op, decode
from tests.preamble.running import assert_same_bits, explanation, hoist, kernel, operations
from tests.support.tools import ROOT, assemble, disassemble, glsl, slang

ENGINES = ROOT / "tests/shaders/faults/engines"
SPELLINGS = {
    "ubo.vert": ({}, 1),
    "ssbo.vert": ({"preamble_inputs": "0:*,push"}, 1),
    "bindless.vert": ({"preamble_inputs": "0:0,push"}, 2),
    "bda.vert": ({"preamble_inputs": "all"}, 2),
    "multiview.vert": ({"per": "view:2"}, 1),
    "drawid.vert": ({"per": "draw", "preamble_inputs": "all"}, 2),
}
"""The flags that each needs, and its manifest's format."""


def optimized(name, **options):
    spirv = read_shader(Input(name, ENGINES / name)).spirv
    return spirv, hoist(spirv, forced=(), **{"bind": "1:0", "target": "amd-rdna2", **options})


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_loses_its_matrix_work(name, assert_forms_equal):
    options, format = SPELLINGS[name]
    spirv, result = optimized(name, **options)
    assert not {"OpMatrixTimesMatrix", "MatrixInverse", "OpTranspose"} & set(operations(result.spirv))
    assert json.loads(result.manifest.to_json())["format"] == format
    assert_forms_equal(spirv, result)


def test_each_spelling_costs_about_what_the_plain_one_does(tmp_path, drivers):
    for name, (options, _) in SPELLINGS.items():
        (tmp_path / f"{name}.spv").write_bytes(optimized(name, **options)[1].spirv)
    predraw.stats(tmp_path, target="amd-rdna2", output=tmp_path / "costs.json", jobs=1)
    shaders = json.loads((tmp_path / "costs.json").read_text())["shaders"]
    costs = {name: shaders[f"{name}.spv"]["Inverse Throughput"] for name in SPELLINGS}
    assert max(costs.values()) <= 1.5 * costs["ubo.vert"], costs


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("ssbo.vert", "--preamble-inputs all"),
        ("bindless.vert", "--preamble-inputs all"),
        ("bda.vert", "--preamble-inputs all"),
        ("multiview.vert", "--per view:N"),
        ("drawid.vert", "--per draw"),
    ],
)
def test_without_its_flag_a_spelling_stays_and_the_flag_is_named(name, flag):
    _, result = optimized(name)
    assert "OpTranspose" in operations(result.spirv)
    assert f"; add `{flag}" in explanation(result)
    assert json.loads(result.manifest.to_json())["format"] == 1


def test_a_material_behind_slang_pointers_moves(assert_forms_equal):
    spirv, result = optimized("bindless.slang", preamble_inputs="all")
    assert not {"Pow", "Exp2", "Normalize"} & set(operations(result.spirv))
    assert_forms_equal(spirv, result, input_sets=8)


def test_a_function_that_takes_an_address_is_inlined(assert_forms_equal):
    spirv, result = optimized("bda_helper.comp")
    assert not {"OpFunctionCall", "Cos", "Sin"} & set(operations(result.spirv))
    assert_forms_equal(spirv, result)


@pytest.mark.parametrize(("name", "moved"), [("two_kernels.slang", {"Pow", "Exp"}), ("three.slang", {"Normalize"})])
def test_entry_points_with_the_same_inputs_share_a_preamble(name, moved, assert_forms_equal):
    spirv, result = optimized(name)
    assert moved <= set(operations(spirv)) - set(operations(result.spirv))
    assert result.manifest.preamble
    assert json.loads(result.manifest.to_json())["format"] == 1
    assert_forms_equal(spirv, result)


def test_only_the_picked_entry_point_is_served(assert_forms_equal):
    spirv, result = optimized("two_kernels.slang", entry="fade")
    assert {"Pow", "Exp"} & set(operations(result.spirv)) == {"Pow"}
    assert_forms_equal(spirv, result)


def test_division_by_each_size_of_a_shape_moves(assert_forms_equal):
    spirv, result = optimized("unravel_loop.comp")
    assert not {"OpUDiv", "OpUMod"} & set(operations(result.spirv))
    assert_forms_equal(spirv, result)


@pytest.mark.parametrize(
    "copy",
    [
        "float w[4] = weights;",
        "float w[4]; w[0] = weights[0]; w[1] = weights[1]; w[2] = weights[2]; w[3] = weights[3];",
    ],
)
def test_a_uniform_array_is_read_past_its_local_copy(copy):
    declarations = "layout(binding = 0, std140) uniform W { float weights[4]; };"
    loop = "for (int k = 0; k < 4; k++) x = x * 0.5 + max(w[k] * w[k], 0.25);"
    spirv = kernel(copy + loop, declarations)
    result = hoist(spirv, exact=True)
    assert "FMax" not in operations(result.spirv)
    assert_same_bits(spirv, result)


def test_a_local_copy_that_is_changed_is_no_uniform():
    body = "vec4 w[8] = u.f; w[r & 7u] = vec4(x); for (int k = 0; k < 8; k++) x += max(w[k].x * w[k].y, 0.25);"
    assert "FMax" in operations(hoist(kernel(body), exact=True).spirv)


KERNELS = """RWStructuredBuffer<float> data;
[shader("compute")] [numthreads(32, 1, 1)] void grow(uint id : SV_DispatchThreadID, uniform float a, uniform float b) {
    data[id] *= pow(abs(a), b) * sin(a);
}
[shader("compute")] [numthreads(32, 1, 1)] void fade(uint id : SV_DispatchThreadID, uniform float4 c) {
    data[id] += exp(c.x) * cos(c.w);
}"""


@pytest.mark.parametrize("grant", [{}, {"bind": None, "push": "16:16"}])
def test_kernels_with_their_own_push_constants_each_get_a_preamble(grant, assert_forms_equal):
    result = hoist(slang(KERNELS), **grant)
    assert not {"Pow", "Exp"} & set(operations(result.spirv))
    assert [preamble.modules for preamble in result.manifest.preambles] == [(0,), (1,)]
    assert json.loads(result.manifest.to_json())["format"] == 2
    assert_forms_equal(slang(KERNELS), result, input_sets=2)


def test_a_manifest_of_format_2_opens():
    manifest = predraw.read_manifest(ROOT / "tests/formats/manifest-2-engines.json")
    (uniforms,), preamble = manifest.resources, manifest.preamble
    assert (uniforms.set, uniforms.binding, uniforms.offset, preamble.offset) == (0, 0, 256, 256)
    assert [(entry.descriptor, entry.element, entry.needs_size) for entry in preamble.inputs] == [
        ("uniform-buffer", 0, False),
        ("storage-buffer", 0, True),
        ("uniform-buffer", "any", False),
        ("push-constants", 0, False),
        ("addresses", 0, False),
        ("rows", 0, False),
    ]
    assert (preamble.views, preamble.rows.per) == (2, "instance")


def test_a_manifest_with_several_preambles_opens():
    manifest = predraw.read_manifest(ROOT / "tests/formats/manifest-2-kernels.json")
    assert manifest.preamble is None
    assert manifest.for_entry_points("fade").preamble.c == "kernels.1.preamble.h"


def test_a_read_of_a_copied_array_does_not_lose_that_its_descriptor_varies():
    source = """#version 460
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform U { vec4 weights[4]; } u[8];
        layout(binding = 1) uniform K { uint k; vec4 a; };
        layout(location = 0) out vec4 color;
        void main() {
            vec4 weights[4] = u[nonuniformEXT(gl_InstanceIndex)].weights;
            gl_Position = vec4(gl_VertexIndex);
            color = pow(tan(a), exp(a));
            if (gl_VertexIndex > 3) color += weights[k];
        }"""
    # SPIR-V asks for the decoration only on the pointer, and glslang adds it to the load.
    text = disassemble(glsl(source, "vert"))
    load = re.search(r"(%\d+) = OpLoad %_arr", text)[1]
    spirv = assemble(text.replace(f"OpDecorate {load} NonUniform", ""))
    result = hoist(spirv, per="instance", preamble_inputs="all")
    assert result.spirv != spirv
    (function,) = decode(result.spirv).functions
    pointers = [load.args[0] for load in function.find_all(Op.Load) if root_of(load.args[0]).name == "u"]
    assert pointers and all(pointer.has(Decoration.NonUniform) for pointer in pointers)
