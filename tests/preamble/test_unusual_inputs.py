"""Inputs that are untyped, that may be unbound, or that carry decorations which predraw does not model."""

from pathlib import Path

import pytest

import predraw
from predraw.spirv import Decoration, Op, decode, encode
from predraw.spirv.reflection import reflect
from tests.preamble.running import assert_same_bits, explanation, hoist, kernel, operations, preamble_operations
from tests.support.tools import assemble, glsl, glsl_file

FAULTS = Path(__file__).parents[1] / "shaders" / "interface"


@pytest.fixture(scope="module")
def untyped():
    return assemble((FAULTS / "untyped.spvasm").read_text(), "vulkan1.3")


def test_an_untyped_variable_is_reflected(untyped):
    (entry,) = reflect(decode(untyped)).entry_points
    assert [(found.place, found.kind) for found in entry.descriptors] == [
        ((0, 0), "uniform-buffer"),
        ((0, 2), "storage-buffer"),
    ]
    assert entry.push_constant_bytes == 16


def test_grants_keep_clear_of_untyped_variables(untyped):
    assert [resource.binding for resource in hoist(untyped, bind="auto").manifest.resources] == [4]
    with pytest.raises(predraw.PredrawError, match="0:2, granted for uniforms, is already in use"):
        predraw.optimize(untyped, bind="0:1")
    with pytest.raises(predraw.PredrawError, match="overlaps the push constant"):
        predraw.optimize(untyped, push="0:16", preamble="c")


def test_untyped_push_constants_are_extended(untyped):
    result = hoist(untyped, bind=None, push="16:16", preamble="c")
    assert "Pow" not in operations(result.spirv)
    assert reflect(decode(result.spirv)).entry_points[0].push_constant_bytes == 32


def test_a_buffer_that_an_untyped_alias_writes_is_no_input():
    text = (FAULTS / "untyped.spvasm").read_text().replace("Binding 2", "Binding 0")
    text = text.replace("OpTypePointer Uniform", "OpTypePointer StorageBuffer").replace(
        "%pU Uniform", "%pU StorageBuffer"
    )
    assert hoist(assemble(text, "vulkan1.3"), preamble_inputs="0:0").manifest.preamble is None


def unguarded_reads(result):
    """The bindings that the preamble loads from before its first branch."""
    (main,) = decode(result.files[result.manifest.preamble.spirv]).functions
    roots = (value.args[0].args[0] for value in main.blocks[0] if value.op == Op.Load)
    return {root.name for root in roots if root.name}


def test_a_buffer_that_is_only_read_under_a_branch_keeps_its_guard():
    result = hoist(glsl_file(FAULTS / "partially_bound.frag"))
    assert "Pow" in preamble_operations(result)
    assert unguarded_reads(result) == set()


FOG = """#version 450
layout(push_constant) uniform P { uint mode; };
layout(binding = 1) uniform Fog { vec4 a, b; };
layout(location = 0) in vec4 c;
layout(location = 0) out vec4 o;
vec4 fog() { return pow(sin(a), b); }
void main() { o = c; %s }"""


@pytest.mark.parametrize(
    "body",
    [
        "if (mode == 0u) return; o *= fog();",
        "if (mode == 0u) discard; o *= fog();",
        "switch (mode) { case 1u: o *= fog(); break; case 2u: o += a; }",
    ],
)
def test_other_uniform_guards_are_kept(body):
    assert unguarded_reads(hoist(glsl(FOG % body, "frag"))) == set()


@pytest.mark.parametrize("body", ["if (c.x > 0.0) o *= fog();", "for (float f = 0.0; f < c.x; f++) o *= fog();"])
def test_a_read_under_a_varying_guard_stays(body):
    assert hoist(glsl(FOG % body, "frag")).manifest.preamble is None
    assert hoist(glsl(FOG % body, "frag"), fully_bound=True).manifest.preamble


@pytest.mark.parametrize(
    "body",
    [
        "if (c.x > 0.0) o *= fog(); o += a;",
        "if (c.x > 0.0) o *= fog(); else o += b;",
        "for (int i = 0; i < 3; i++) { o += a; if (o.x > 0.0) o *= fog(); }",
    ],
)
def test_a_buffer_that_every_path_reads_needs_no_guard(body):
    assert unguarded_reads(hoist(glsl(FOG % body, "frag"))) == {"input_0_1"}


def test_guarded_reads_give_the_same_bits():
    spirv = kernel(
        "if (ON) r ^= u.i[1].x * u.i[2].y + u.i[3].z; r += 1u;", "layout(constant_id = 0) const bool ON = true;"
    )
    assert_same_bits(spirv, hoist(spirv))


def test_push_constants_in_a_bank_are_neither_read_nor_extended():
    spirv = glsl_file(FAULTS / "bank.frag")
    result = hoist(spirv)
    assert result.spirv == spirv
    assert "does not model its decoration" in explanation(result)
    source = (
        (FAULTS / "bank.frag").read_text().replace("void main", "layout(binding = 0) uniform U { vec4 u; };\nvoid main")
    )
    spirv = glsl(source.replace("sin(pc.a), cos(pc.b))", "sin(u), cos(u)) + pc.a"), "frag")
    assert hoist(spirv, bind=None, push="128:16", preamble="c").spirv == spirv


def test_an_unknown_decoration_deep_in_a_block_keeps_it_from_the_preamble():
    source = FOG.replace("vec4 a, b;", "S s; vec4 a, b;").replace("layout(push", "struct S { vec4 v; };\nlayout(push")
    module = decode(glsl(source % "o *= fog();", "frag"))
    assert hoist(encode(module)).manifest.preamble
    next(value for value in module.globals if value.name == "S").decorate(Decoration.XfbStride, 4, member=0)
    assert predraw.optimize(encode(module), bind="auto", passes="preamble").manifest.preamble is None
