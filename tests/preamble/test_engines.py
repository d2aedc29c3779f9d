"""The ways in which engines spell their data. Each once kept its work in the shader."""

import json

import pytest

import predraw
from predraw.build.paths import Input
from predraw.build.sources import read_shader
from tests.preamble.running import explanation, hoist, operations
from tests.support.tools import ROOT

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
