"""Outputs go through SPIRV-Cross and naga wherever their inputs do."""

import random
import struct

import pytest

import predraw
from predraw.spirv import Op, decode
from predraw.spirv.interface import place_of
from predraw.spirv.layout import Placed, Rule, member_offsets, stride_of
from tests.preamble.running import explanation, hoist, operations
from tests.support.dispatch import run_compute
from tests.support.tools import ROOT, assemble, disassemble, glsl, glsl_file, validate
from tests.tables.running import array, local_arrays, noise, shader, table_bytes
from tools.cross_compiling import COMPUTE_LANGUAGES, LANGUAGES, compile_translations, complaint, run_with_naga

ENGINES = ROOT / "tests/shaders/faults/engines"
FRAME = "layout(binding = 0) uniform Frame { mat4 proj, view; vec4 spin; float sigma, exposure; int mode; };"
VERTEX = f"""#version 450
{FRAME}
layout(location = 0) in vec3 pos;
layout(location = 0) out vec2 uv;
void main() {{
    {array("jitter", noise(96)).removeprefix("const ")}
    gl_Position = proj * view * vec4(pos, 1);
    mat2 turn = inverse(mat2(cos(spin.x), sin(spin.x), -sin(spin.y), cos(spin.y)) + mat2(3));
    uv = turn * pos.xy + float(jitter[uint(gl_VertexIndex) % 96u] >> 20) * 1e-4;
}}"""
FRAGMENT = f"""#version 450
{FRAME}
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
{array("grain", noise(80, seed=1))}
void main() {{
    float gain = exp2(exposure) * sin(sigma);
    vec2 sum = vec2(0);
    for (int k = 0; k < 5; k++) sum += fract(uv * float(k)) * cos(spin.xy * exp(float(k) * sigma));
    vec3 tint = transpose(inverse(mat3(view) + mat3(9))) * uv.xyx;
    bool is_odd = (mode * mode * mode + 7) % 5 > 2 && mode / 3 != 4;
    color = vec4(is_odd ? tint : tint.zyx, sum.x + sum.y) * gain + float(grain[uint(gl_FragCoord.x) % 80u] >> 22);
}}"""
PLAIN_FRAGMENT = f"""#version 450
{FRAME}
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {{ color = uv.xyxy * spin; }}"""


def assert_reaches(spirv, languages=LANGUAGES):
    assert {language: reason for language in languages if (reason := complaint(spirv, language))} == {}


def assert_laid_out_as_wgsl_would(spirv):
    """naga writes no offsets or strides, and WGSL's own are those of std430."""
    for type in decode(spirv).globals:
        if type.op == Op.TypeStruct and any(type.member_name(at).startswith("predraw") for at in range(type.length)):
            members = [Placed(type).child(at) for at in range(type.length)]
            assert [member.offset for member in members] == member_offsets(type, Rule.STD430)[:-1]
            for member in members:
                if member.type.op in (Op.TypeArray, Op.TypeRuntimeArray, Op.TypeMatrix):
                    assert member.stride == stride_of(member.type, Rule.STD430)


def member_names(spirv):
    blocks = [variable.data_type for variable in decode(spirv).variables() if place_of(variable)]
    return {block.member_name(at) for block in blocks for at in range(block.length)}


@pytest.mark.parametrize(("name", "forced"), [("bayer.frag", ()), ("quad.vert", ("tables",))])
def test_a_packed_table_is_a_drop_in_for_every_api(name, forced, assert_equal):
    spirv = glsl_file(ENGINES / name)
    result = hoist(spirv, forced=forced, bind=None, target="apple-m1")
    assert local_arrays(result.spirv) == 0
    assert_reaches(result.spirv)
    assert_equal(spirv, result)


def test_where_the_input_needs_more_the_output_may_too():
    source = (ENGINES / "bayer.frag").read_text().replace("p.x]", "findMSB(p.x)]")
    assert "OpBitFieldUExtract" in operations(predraw.optimize(glsl(source, "frag"), target="apple-m1").spirv)


def test_a_division_stays_under_portable():
    spirv, options = glsl_file(ENGINES / "div.frag"), {"forced": (), "bind": "1:0", "target": "amd-rdna2"}
    assert "OpUMulExtended" in operations(hoist(spirv, **options).spirv)
    assert_reaches(hoist(spirv, portable=True, **options).spirv)


def table_shader(type, values):
    return glsl(
        f"""#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(location = 0) out vec4 color;
        const {type} table[] = {{ {", ".join(f"{type}({value})" for value in values)} }};
        void main() {{ color = vec4(table[uint(gl_FragCoord.x) % {len(values)}u] / {type}(3)); }}""",
        "frag",
    )


@pytest.mark.parametrize(
    ("type", "values", "languages"),
    [
        ("float", [0.1015625, 37.5, 1000, -0.0078125, 3, 0.33349609375, 9.5, 77], LANGUAGES),
        ("float16_t", [0.1, 37.5, 1000, -0.007, 3, 0.333], ("gl330", "hlsl50", "wgsl")),
        ("double", [0.5, 3, -2.25, 7, 1, 0], ("gl330", "hlsl50", "wgsl")),
        ("uint64_t", ["0x500000007ul", "0x100000002ul", "0x300000001ul", "6ul"], ("wgsl",)),
    ],
)
def test_tables_of_other_types_take_no_cast_that_a_language_lacks(type, values, languages, assert_equal):
    spirv = table_shader(type, values)
    result = hoist(spirv, forced=("tables",), bind=None, target="apple-m1")
    assert local_arrays(result.spirv) == 0
    assert_reaches(result.spirv, languages)
    assert_equal(spirv, result, input_sets=2)


def test_a_table_that_needs_such_a_cast_stays_until_vulkan_is_enough():
    spirv = table_shader("double", ["0.1lf", "0.7lf"] * 40)
    result = hoist(spirv, forced=(), bind=None, target="apple-m1")
    assert result.spirv == spirv
    assert local_arrays(hoist(spirv, forced=(), target="apple-m1").spirv) == 0


@pytest.mark.parametrize(("type", "value"), [("double", 0), ("double", 1), ("int64_t", -(1 << 40))])
def test_a_guard_on_a_wide_word(type, value):
    spirv = shader(
        f"layout(binding = 0) uniform U {{ {type} k; }};",
        f"if (k != {type}({value}l)) for (uint i = 0; i < (r & 7u); i++) r = r * r + i;",
    )
    result = predraw.optimize(spirv, assume=f"k={value}", guard=True, passes="specialize")
    assert validate(result.spirv) != spirv
    assert_reaches(result.spirv, ("hlsl50", "wgsl") if type == "double" else ("wgsl",))
    for actual in (value, value + (1 << 32), value + 1):
        buffers = {0: struct.pack("<d8x" if type == "double" else "<q8x", actual), 1: random.Random(0).randbytes(256)}
        assert run_compute(result.spirv, buffers) == run_compute(spirv, buffers)


def test_no_pointer_is_used_outside_its_scope():
    spirv = shader(
        array("t", [3, 1, 4, 1]),
        "for (uint k = 0; ; k++) { data[id + 64u] += t[k & 3u]; if (k >= (r & 7u)) break; } r += data[id + 64u];",
    )
    result = predraw.optimize(spirv, passes="tables")
    data = random.Random(2).randbytes(512)
    assert run_with_naga(validate(result.spirv), {1: data}, {})[1] == run_compute(spirv, {1: data})[1]


def test_a_preamble_can_store_a_count_of_bits():
    spirv = shader("layout(binding = 0) uniform U { uint k; };", "r >>= findMSB(k * k); r <<= bitCount(k * k);")
    result = hoist(spirv, portable=True)
    assert_reaches(result.files[result.manifest.preamble.spirv], ("wgsl",))


def test_an_infinity_stays_a_cast():
    text = disassemble(shader(array("t", [3, 1, 4, 1]), "r = uint(min(uintBitsToFloat(r), float(t[id & 3u])));"))
    before, cast, after = text.partition("OpBitcast %float")
    infinity = before.replace("%main = OpFunction", "%bits = OpConstant %uint 0x7f800000\n%main = OpFunction")
    spirv = assemble(f"{infinity}{cast} %bits\n{after.partition(chr(10))[2]}")
    result = predraw.optimize(spirv, passes="tables")
    assert local_arrays(result.spirv) == 0
    assert_reaches(result.spirv, ("wgsl",))


@pytest.mark.parametrize("options", [{}, {"bind": "0:2", "portable": True}])
@pytest.mark.parametrize("target", ["apple-m1", "generic"])
def test_naga_computes_the_same_from_signed_fields(target, options):
    count = 200 if options else 8
    numbers = [number - 100 for number in noise(count, bits=7)]
    spirv = shader(
        f"""const int whole[] = {{ {", ".join(map(str, numbers))} }};
        const float parts[] = {{ {", ".join(str(number / 4) for number in reversed(numbers))} }};""",
        f"r = uint(whole[r % {count}u]) * 3u + floatBitsToUint(parts[id % {count}u]);",
    )
    result = predraw.optimize(spirv, target=target, passes="tables", **options)
    assert local_arrays(result.spirv) == 0
    data = random.Random(1).randbytes(256)
    assert run_with_naga(result.spirv, {1: data}, {2: table_bytes(result)})[1] == run_compute(spirv, {1: data})[1]


@pytest.mark.parametrize(
    "grant",
    [
        {"bind": "1:0"},
        {"bind": "1:0", "extend": "0:0:512"},
        {"bind": "tables=1:0", "push": "16:112", "preamble": "c", "passes": "tables,preamble,promote"},
    ],
    ids=["bind", "extend", "push"],
)
def test_linked_stages_with_storage(grant, assert_forms_equal):
    stages = {"a.vert": glsl(VERTEX, "vert"), "a.frag": glsl(FRAGMENT, "frag")}
    result = predraw.optimize_linked(stages, portable=True, **{"passes": "tables,preamble", **grant})
    assert {resource.descriptor for resource in result.manifest.resources} <= {"uniform-buffer", "push-constants"}
    assert {resource.role for resource in result.manifest.resources} == {"tables", "uniforms"}
    for name, spirv in result.modules.items():
        assert_reaches(validate(spirv), COMPUTE_LANGUAGES)
        assert_laid_out_as_wgsl_would(spirv)
        assert_forms_equal(stages[name], result, name, input_sets=2)
    for language in ("es300", "gl330"):
        compile_translations(list(result.modules.values()), language)
    if preamble := result.files.get(result.manifest.preamble.spirv):
        assert_reaches(validate(preamble), COMPUTE_LANGUAGES)
        assert_laid_out_as_wgsl_would(preamble)


def test_an_extended_block_stays_alike_in_a_stage_that_gains_nothing(assert_equal):
    stages = {"a.vert": glsl(VERTEX, "vert"), "a.frag": glsl(PLAIN_FRAGMENT, "frag")}
    result = predraw.optimize_linked(stages, portable=True, extend="0:0:160", target="amd-rdna2")
    assert (
        member_names(result.modules["a.vert"])
        == member_names(result.modules["a.frag"])
        > member_names(stages["a.frag"])
    )
    compile_translations(list(result.modules.values()), "es300")
    assert_equal(stages["a.frag"], result, "a.frag", input_sets=2)


def instanced(storage):
    return glsl(
        f"""#version 450
        layout(binding = 0) {storage} Objects {{ mat4 models[16]; }};
        layout(location = 0) in vec3 pos;
        void main() {{ gl_Position = inverse(models[gl_InstanceIndex & 15] + mat4(9)) * vec4(pos, 1); }}""",
        "vert",
    )


def test_rows_need_a_shader_that_has_a_storage_buffer(assert_forms_equal):
    options = {"per": "instance", "preamble_inputs": "all", "portable": True, "forced": ()}
    spirv = instanced("readonly buffer")
    result = hoist(spirv, **options)
    assert result.manifest.preamble.rows
    for module in (result.spirv, result.files[result.manifest.preamble.spirv]):
        assert_reaches(module, COMPUTE_LANGUAGES)
        assert_laid_out_as_wgsl_would(module)
    assert_forms_equal(spirv, result, input_sets=2)
    refused = hoist(instanced("uniform"), **options)
    assert refused.spirv == instanced("uniform")
    assert "--portable adds no first storage buffer" in explanation(refused)


def test_portable_overrules_allow():
    result = predraw.optimize(glsl(VERTEX, "vert"), bind="1:0", allow="storage16", portable=True)
    assert result.manifest.requires == ()
    assert any("--portable uses nothing of --allow" in warning for warning in result.warnings)


def test_slots_are_named_after_the_source():
    stages = {"a.vert": glsl(VERTEX, "vert"), "a.frag": glsl(FRAGMENT, "frag")}
    result = predraw.optimize_linked(stages, bind="1:0", passes="tables,preamble")
    assert member_names(result.modules["a.vert"]) >= {"predraw_turn", "predraw_from_proj_view", "table0_jitter"}
    assert member_names(result.modules["a.frag"]) >= {"predraw_gain", "predraw_is_odd", "predraw_cos_of_spin_k_sigma"}


def test_any_name_gives_a_distinct_identifier():
    spirv = glsl(FRAGMENT, "frag")
    text = disassemble(spirv).replace('"gain"', '"a b;*/é"').replace('"is_odd"', '"a__b"')
    result = hoist(assemble(text), portable=True)
    assert sum(name.startswith("predraw_a_b") for name in member_names(result.spirv)) == 2
    assert_reaches(result.spirv, ("es300",))
