"""Vulkan's guaranteed limits, growth, and valid modules that predraw cannot model."""

import json
from pathlib import Path

import pytest

import predraw
from predraw.spirv import Op, decode, encode
from tests.opt.shaders import plain_shader
from tests.support.tools import ROOT, glsl, glsl_file, validate

FAULTS = ROOT / "tests" / "shaders" / "interface"


def test_a_fifth_set_gets_a_warning():
    spirv = glsl_file(FAULTS / "sets.comp")
    (warning,) = predraw.optimize(spirv, bind="auto").warnings
    assert "set 4" in warning and "maxBoundDescriptorSets" in warning
    assert predraw.optimize(spirv, bind="3:8").warnings == ()


def test_push_constants_past_128_bytes_get_a_warning():
    spirv = plain_shader()
    (warning,) = predraw.optimize(spirv, push="240:64", preamble="c").warnings
    assert "304 bytes" in warning and "maxPushConstantsSize" in warning
    assert predraw.optimize(spirv, push="64:64", preamble="c").warnings == ()


@pytest.mark.parametrize(("size", "required"), [(16, []), (32, ["subgroups", "full-subgroups"])])
def test_full_subgroups_are_required_only_where_vulkan_allows_them(opt, size, required):
    Path("a.comp").write_text((FAULTS / "x16.comp").read_text().replace("size_x = 16", f"size_x = {size}"))
    opt("a.comp", "-o", "a.spv", "--target", "intel-xe", "--allow", "subgroups,full-subgroups", "--manifest", "m.json")
    assert json.loads(Path("m.json").read_text())["requires"] == required
    assert (Path("a.spv").read_bytes() != glsl(Path("a.comp").read_text())) == bool(required)


@pytest.mark.parametrize(("name", "warnings"), [("hitkind.rgen", 0), ("longvec_one.comp", 1), ("longvec_spec.comp", 1)])
def test_a_valid_module_never_fails(monkeypatch, name, warnings):
    monkeypatch.delenv("PREDRAW_VALIDATE")
    spirv = glsl_file(FAULTS / name, environment="vulkan1.3")
    result = predraw.optimize(spirv, bind="0:4")
    assert result.spirv == spirv
    assert ["left unchanged" in warning for warning in result.warnings] == [True] * warnings


def test_a_module_that_trips_a_pass_by_breaking_the_rules_is_an_error(monkeypatch):
    monkeypatch.delenv("PREDRAW_VALIDATE")
    module = decode(glsl_file(FAULTS / "longvec_spec.comp"))
    (function,) = module.functions
    (product,) = function.find_all(Op.FMul)
    product.set_args([product.args[0], module.uint(1)])
    with pytest.raises(predraw.PredrawError, match="not a valid module"):
        predraw.optimize(encode(module), bind="0:4")


def calls(depth, leaf):
    """A shader in which each function calls the one before it twice."""
    functions = (f"vec4 f{n + 1}(vec4 a) {{ return f{n}(sin(a)) + f{n}(cos(a)); }}" for n in range(depth))
    return glsl(
        f"""#version 450
        layout(binding = 0) uniform U {{ vec4 u[4]; }};
        layout(location = 0) in vec4 v;
        layout(location = 0) out vec4 color;
        vec4 f0(vec4 a) {{ return {leaf}; }}
        {"".join(functions)}
        void main() {{ color = f{depth}(v) * sin(u[1]) * cos(u[2]) * exp(u[3]); }}""",
        "frag",
    )


def test_a_small_saving_does_not_pay_for_a_module_many_times_as_large():
    spirv = calls(9, "a * u[0]")
    result = predraw.optimize(spirv, bind="0:4", target="amd-rdna2", explain=True)
    assert result.spirv == spirv
    assert "times as large" in "".join(result.explanation["shader.spv"])
    assert predraw.optimize(calls(3, "a * u[0]"), bind="0:4", target="amd-rdna2").passes["shader.spv"]


def test_no_function_is_copied_when_size_is_preferred():
    spirv = glsl_file(FAULTS / "calls16.frag")
    assert len(validate(predraw.optimize(spirv, bind="0:4", prefer="size").spirv)) <= len(spirv)
    forced = predraw.optimize(spirv, bind="0:4", prefer="size", passes=["preamble"])
    assert forced.passes["shader.spv"] and len(validate(forced.spirv)) < 1.1 * len(spirv)


def test_a_module_that_would_grow_is_left_when_size_is_preferred():
    spirv = glsl(
        """#version 450
        layout(binding = 0) uniform U { vec4 u; };
        layout(location = 0) in vec4 v;
        layout(location = 0) out vec4 color;
        void main() { color = v * sin(u); }""",
        "frag",
    )
    assert len(predraw.optimize(spirv, bind="0:4", target="amd-rdna2").spirv) > len(spirv)
    assert predraw.optimize(spirv, bind="0:4", target="amd-rdna2", prefer="size").spirv == spirv
