"""Sources, as people keep them, through the real compilers."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from predraw.spirv.stages import scan_entry_points
from tests.opt.shaders import PLAIN_SOURCE, plain_shader
from tests.support.tools import ROOT, disassemble, validate

SOURCES = ROOT / "tests" / "shaders" / "sources"
SCALE, LIBRARY = SOURCES / "include_dirs/passes/scale.comp", SOURCES / "include_dirs/lib"
HLSL = SOURCES / "hlsl_entry.frag.hlsl"


@pytest.fixture
def compiled(opt):
    def run(*arguments):
        status, output, messages = opt(*arguments, "-o", "-", "-q")
        assert status == 0, messages
        return validate(output)

    return run


def refusal(opt, *arguments):
    status, _, (message,) = opt(*arguments, "-o", "out.spv")
    assert status == 2 and not Path("out.spv").exists()
    return message


def test_a_missing_hlsl_entry_point_is_an_error_that_names_the_flag(opt, compiled):
    assert "--entry" in refusal(opt, HLSL)
    assert "'Other'" in refusal(opt, HLSL, "--entry", "Other")
    spirv = compiled(HLSL, "--entry", "PSMain")
    assert list(scan_entry_points(spirv)) == [("PSMain", "fragment")]
    assert "OpStore" in disassemble(spirv)


def test_an_include_needs_no_extension_line(compiled):
    assert "OpFunctionCall" in disassemble(compiled(SOURCES / "include_plain/lit.frag"))


@pytest.mark.parametrize("flags", [["-I", LIBRARY, "-DT=float"], [f"-I{LIBRARY}", "-D", "T=int", "-D", "T=float"]])
def test_folders_and_macros(compiled, flags):
    assert compiled(SCALE, *flags) == compiled(SCALE, "--include", LIBRARY, "--define", "T=float")


def test_folders_and_macros_in_the_settings_file_add_to_the_flags(compiled):
    expected = compiled(SCALE, "-I", LIBRARY, "-DT=float")
    shutil.copytree(LIBRARY, "project/lib")
    Path("project/predraw.toml").write_text('format = 1\n[opt]\ninclude = ["lib"]\ndefine = ["T=int"]\n')
    assert compiled(SCALE, "--config", "project/predraw.toml", "-DT=float") == expected


def test_an_error_holds_the_whole_message_on_one_line(opt):
    message = refusal(opt, SCALE, "-DT=float")
    assert "scale.comp" in message and "lift.glsl" in message


def test_a_warning_is_shown(opt):
    Path("a.comp").write_text(PLAIN_SOURCE.replace("\n", "\n#extension GL_EXT_unheard_of : enable\n", 1))
    for _ in ("compiled", "cached"):
        status, _, messages = opt("a.comp", "-o", "out.spv", "--cache", "-q")
        assert status == 0 and any(line.startswith("warning: a.comp") and "unheard_of" in line for line in messages)


def test_a_byte_order_mark_in_an_include_is_named(opt):
    assert "bom_include.glsl starts with a byte order mark" in refusal(opt, SOURCES / "bom_include.frag")


def test_a_macro_is_one_line(opt):
    assert "NAME=VALUE" in refusal(opt, SCALE, "-DT=float\n#error")


def test_the_stage_can_come_from_a_pragma(compiled):
    Path("a.glsl").write_text(PLAIN_SOURCE.replace("\n", "\n#pragma shader_stage(compute)\n", 1))
    assert list(scan_entry_points(compiled("a.glsl"))) == [("main", "compute")]


@pytest.mark.parametrize("flags", [["-x"], ["--vn", "shader"]])
def test_the_arrays_of_glslang(compiled, flags):
    Path("a.comp").write_text(PLAIN_SOURCE)
    subprocess.run(["glslang", "-V", "--target-env", "vulkan1.1", *flags, "a.comp", "-o", "a.h"], check=True)
    assert compiled("a.h") == plain_shader()


@pytest.mark.parametrize("format", ["c", "num"])
def test_our_own_arrays(opt, compiled, format):
    Path("a.spv").write_bytes(plain_shader())
    opt("a.spv", "-o", "a.inc", "--format", format)
    assert compiled("a.inc") == plain_shader()


def test_a_header_with_one_array_is_read_and_one_with_two_is_refused(opt, compiled):
    assert compiled(SOURCES / "c_header.h")
    Path("two.h").write_bytes((SOURCES / "c_header.h").read_bytes() * 2)
    assert "2 modules" in refusal(opt, "two.h")


def test_slang_is_compiled_and_optimized(opt):
    status, _, messages = opt(SOURCES / "mvp.slang", "-o", "out/", "--bind", "1:0", "--target", "amd-rdna2")
    assert status == 0 and "optimized (preamble)" in messages[-1]
    validate(Path("out/mvp.spv").read_bytes())


def test_a_slang_error_names_the_line(opt):
    Path("bad.slang").write_text('[shader("compute")] [numthreads(1, 1, 1)]\nvoid main() { missing = 1; }\n')
    message = refusal(opt, "bad.slang")
    assert "missing" in message and "bad.slang:2" in message.replace("(", ":")


def test_dxc_is_preferred_when_it_is_on_the_path(compiled, monkeypatch, tmp_path):
    """No package of DXC is at hand, so a stand-in records how it is called."""
    Path("made.spv").write_bytes(plain_shader())
    Path("dxc").write_text('#!/bin/bash\necho "$@" > arguments\ncp made.spv "${@: -1}"\n')
    Path("dxc").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert compiled(HLSL, "-DA") == plain_shader()
    assert "-spirv -fspv-target-env=vulkan1.1 -T ps_6_6 -E main -DA=1" in Path("arguments").read_text()


def test_stats_and_verify_take_the_same_flags(command, drivers):
    flags = ["-I", LIBRARY, "-DT=float"]
    assert command("opt", SCALE, "-o", "scale.spv", *flags).status == 0
    status, output, _ = command("verify", SCALE, "scale.spv", *flags)
    assert status == 0 and b"equal" in output
    status, output, _ = command("stats", HLSL, "--entry", "PSMain", "--target", "amd-rdna2")
    assert status == 0 and b"hlsl_entry.frag.spv" in output
