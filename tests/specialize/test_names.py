"""How values are named, what is recorded of them, and the C function that checks them."""

import json
import struct
import subprocess

import pytest

import predraw
from predraw.host.manifest import parse_manifest, read_manifest
from tests.specialize.shaders import optimized, shader
from tests.support.tools import ROOT, glsl, spirv_opt
from tests.support.tools import predraw as command

CONSTANTS = "layout(constant_id = 3) const int LIGHTS = 1; layout(constant_id = 4) const bool FOG = false;"
BODY = "color = v * u.weight * push.scale * LIGHTS * exp(u.last); if (FOG) color += u.tint;"


@pytest.fixture
def spirv():
    return shader(BODY, declarations=CONSTANTS)


@pytest.mark.parametrize(
    ("assume", "offset", "data"),
    [
        ("u.count=-2", 4, struct.pack("i", -2)),
        ("Parameters.weight=0.5f", 8, struct.pack("f", 0.5)),
        ("weight=-0", 8, struct.pack("f", -0.0)),
        ("u.flag=true", 12, struct.pack("I", 1)),
        ("u.tint=vec4(1, 2, 3, 4)", 16, struct.pack("4f", 1, 2, 3, 4)),
        ("u.tint[2]=1", 24, struct.pack("f", 1)),
        ("u.turn[2].y=1", 68, struct.pack("f", 1)),
        ("light[2].kind=0x10u", 124, struct.pack("I", 16)),
        ("0:0+16=1,2", 16, struct.pack("2f", 1, 2)),
        ("push+4=1", 4, struct.pack("f", 1)),
    ],
)
def test_a_name_means_its_bytes(spirv, assume, offset, data):
    values = optimized(spirv, assume=assume).manifest.assumed.values
    assert (values[0].offset, "".join(value.bytes for value in values)) == (offset, data.hex())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"assume": "u.wieght=0"}, "did you mean u.weight"),
        ({"assume": "u.light[4].kind=0"}, r"did you mean u.light\[0\].kind"),
        ({"assume": "u.mode=-1"}, "from 0 to 4294967295"),
        ({"assume": "u.mode=1.5"}, "is an integer"),
        ({"assume": "u.weight=1e39"}, "32-bit float"),
        ({"assume": "u.weight=0x3f800000"}, "32-bit float"),
        ({"assume": "u.weight=fog"}, "is a number"),
        ({"assume": "u.tint=1,2"}, "holds 4 numbers, not 2"),
        ({"assume": "u.mode=1,0:0+0=2"}, "two values"),
        ({"assume": "0:0+2=1"}, "no number starts at offset 2"),
        ({"assume": "3:0+0=1"}, "the shader has 0:0, push"),
        ({"assume": "u.mode"}, "expected NAME=VALUE"),
        ({"spec": "LIGTHS=2"}, r"did you mean 3 \(LIGHTS\)"),
        ({"spec": "FOG=2"}, "true or false"),
        ({"spec": "3=1,LIGHTS=2"}, "two values"),
    ],
)
def test_a_mistake_is_explained(spirv, options, message):
    with pytest.raises(predraw.PredrawError, match=message):
        predraw.optimize(spirv, **options)


def test_a_stripped_module_is_named_by_place(spirv):
    stripped = spirv_opt(spirv, "--strip-debug")
    with pytest.raises(predraw.PredrawError, match="give a place"):
        predraw.optimize(stripped, assume="u.weight=1")
    assert optimized(stripped, assume="0:0+8=1").manifest.assumed.values[0].name == "0:0+8"


def test_hlsl_members_have_the_source_names():
    source = "cbuffer Frame { float fog; }; float4 main(float4 v : V) : SV_Target { return v + fog * sin(v); }"
    assert optimized(glsl(source, "frag", "-D", "-e", "main"), assume="fog=0").passes["shader.spv"] == ("specialize",)


def test_a_promise_raises_the_format_and_a_guard_does_not(spirv):
    for options, format in (({}, 2), ({"guard": True, "passes": "specialize"}, 1)):
        manifest = optimized(spirv, assume="u.weight=0", **options).manifest
        assert json.loads(manifest.to_json())["format"] == format
        assert parse_manifest(manifest.to_json()) == manifest


def test_the_stored_sample_opens():
    assumed = read_manifest(ROOT / "tests/formats/manifest-2-assumed.json").assumed
    assert [(value.buffer, value.value) for value in assumed.values] == [((0, 1, 0), 2), (None, 0.0)]
    assert assumed.specialization == ((3, "bool", True),)


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-x", "c++"]], ids=["c", "c++"])
def test_the_c_function_checks_every_value(spirv, tmp_path, compiler):
    result = optimized(
        spirv, assume="u.weight=0.5,push.stride=3", spec="LIGHTS=-2,FOG=true", bind="1:0", passes="specialize,preamble"
    )
    assumed = result.manifest.assumed
    assert assumed.c == result.manifest.preamble.c
    (tmp_path / "check.h").write_bytes(result.files[assumed.c])
    (tmp_path / "main.c").write_text(f"""#include "check.h"
        #include <stdio.h>
        int main(void) {{
            for (int fault = 0; fault < 6; fault++) {{
                float block[3] = {{7, 7, fault == 1 ? 0.25f : 0.5f}};
                uint32_t push = fault == 2 ? 4 : 3;
                uint64_t constants[] = {{(uint64_t)(fault == 3 ? 2 : -2), fault != 4}};
                const void *inputs[] = {{block, &push}};
                size_t sizes[] = {{sizeof block - (fault == 5), sizeof push}};
                printf("%d", {assumed.symbol}(inputs, sizes, constants));
            }}
        }}""")
    subprocess.run([*compiler, "-Wall", "-Wextra", "-Werror", "main.c", "-lm"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"], capture_output=True, text=True).stdout == "100000"


def test_a_batch_gives_each_name_to_the_shaders_that_have_it(spirv, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "lit.spv").write_bytes(spirv)
    (folder / "plain.spv").write_bytes(shader("color = v;"))
    (tmp_path / "predraw.toml").write_text('format = 1\n[opt]\nspec = ["LIGHTS=2"]\nassume = ["u.tint=0,0,0,1"]\n')
    done = command("opt", "in", "-o", "out", "-j", "1", "--no-cache", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert read_manifest(tmp_path / "out/lit.spv.json").assumed.specialization == ((3, "i32", 2),)
    with pytest.raises(predraw.PredrawError, match=r"no shader has that name.*did you mean 3"):
        predraw.optimize_files(folder, tmp_path / "out", spec="LIGHT=2", jobs=1, cache=False)
    assert "did you mean" in predraw.optimize_files(folder / "lit.spv", tmp_path / "one.spv", spec="LIGHT=2").errors[0]
    assert not (tmp_path / "one.spv").exists()
    predraw.optimize_files(folder, tmp_path / "out", jobs=1, cache=False)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["lit.spv", "plain.spv"]
