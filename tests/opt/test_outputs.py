"""What `opt` writes, and where."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from predraw import optimize, optimize_linked
from predraw.api.opt import optimize_files
from predraw.optimizer.attempt import AUTO_BIND_WARNING
from tests.opt.shaders import PLAIN_SOURCE, plain_shader, sample, table_shader, tree
from tests.support.tools import SAMPLES, predraw, validate


def expected_files(result, manifest):
    return {**result.modules, **result.files, manifest: result.manifest.to_json().encode()}


@pytest.mark.parametrize("name", ["big_table.comp", "divide.comp", "transform.vert"])
@pytest.mark.parametrize("output", ["blur.frag.spv", "3d é.spv"])
def test_the_files_are_those_of_the_function_in_memory(opt, name, output):
    assert opt(SAMPLES / name, "-o", f"out/{output}", "--bind", "auto").status == 0
    assert tree("out") == expected_files(optimize(sample(name), name=output, bind="auto"), f"{output}.json")
    validate(Path("out", output).read_bytes())


def test_a_folder_keeps_its_shape_and_gets_a_summary(opt, shaders):
    run = opt(shaders, "-o", "out", "--bind", "auto")
    assert run == (0, b"", ["2 shaders: 1 optimized (tables 1), 1 unchanged"])
    assert list(tree("out")) == [
        "deep/plain.comp.spv", "deep/plain.comp.spv.json",
        "table.comp.spv", "table.comp.spv.json", "table.comp.tables.bin",
    ]  # fmt: skip
    assert Path("out/deep/plain.comp.spv").read_bytes() == plain_shader()
    assert opt(shaders, "-o", "out", "--quiet").messages == []


def test_an_output_folder_inside_the_input_is_not_read_back(opt, shaders):
    for _ in range(2):
        assert opt(shaders, "-o", "in/out").status == 0
    assert list(tree("in/out")) == ["deep/plain.comp.spv", "table.comp.spv"]


def test_pipes(installed):
    arguments = ["opt", "-", "-o", "-", "--bind", "auto", "--manifest", "meta/table.json", "--explain"]
    done = predraw(*arguments, input=table_shader(), text=False, env=installed)
    assert done.stdout == optimize(table_shader(), bind="auto").spirv
    assert b"<stdin>: tables: " in done.stderr
    assert list(tree(".")) == ["meta/table.json", "meta/table.tables.bin"]


def test_a_manifest_elsewhere_has_its_files_beside_it_and_relative_paths(opt, shaders):
    opt("in/table.comp.spv", "-o", "out/a.spv", "--bind", "1:0", "--manifest", "meta/data/m.json")
    manifest = json.loads(Path("meta/data/m.json").read_text())
    (module,), (resource,) = manifest["modules"], manifest["resources"]
    assert module["path"] == "../../out/a.spv"
    assert module["sha256"] == hashlib.sha256(Path("out/a.spv").read_bytes()).hexdigest()
    assert len(Path("meta/data", resource["data"]).read_bytes()) == resource["size"] == 1024
    assert list(tree("out")) == ["a.spv"]


def test_a_manifest_that_is_asked_for_is_written_without_a_grant(opt, shaders):
    opt("in/deep/plain.comp.spv", "-o", "a.spv", "--manifest", "m.json")
    manifest = json.loads(Path("m.json").read_text())
    assert (manifest["modules"][0]["path"], manifest["resources"]) == ("a.spv", [])


def test_linked_stages_share_one_manifest(opt):
    names = ["transform.vert", "dither.frag"]
    run = opt(*(SAMPLES / name for name in names), "-o", "out", "--link", "--bind", "auto", "-q")
    assert (run.status, run.messages) == (0, [])
    result = optimize_linked({f"{name}.spv": sample(name) for name in names}, bind="auto")
    assert tree("out") == expected_files(result, "pipeline.json")


def test_a_warning_that_repeats_is_shown_once(opt):
    run = opt(SAMPLES / "transform.vert", SAMPLES / "dither.frag", "-o", "out", "--bind", "auto", "-q")
    assert run.messages == [f"warning: {AUTO_BIND_WARNING}"]


def test_hlsl_and_glsl_are_compiled(opt):
    Path("a.frag.hlsl").write_text("float4 main(float4 colour : COLOR0) : SV_Target { return colour; }")
    Path("b.comp").write_text(PLAIN_SOURCE)
    assert opt("a.frag.hlsl", "b.comp", "-o", "out").status == 0
    assert [name for name, spirv in tree("out").items() if validate(spirv)] == ["a.frag.spv", "b.comp.spv"]


def test_a_suffix_counts_in_any_case(opt, shaders):
    Path("in/table.comp.spv").rename("in/TABLE.SPV")
    Path("PLAIN.COMP").write_text(PLAIN_SOURCE)
    assert opt("in", "PLAIN.COMP", "-o", "out").status == 0
    assert list(tree("out")) == ["PLAIN.COMP.spv", "TABLE.SPV", "deep/plain.comp.spv"]


def test_dumps_are_the_module_after_each_pass(opt, shaders):
    opt("in/table.comp.spv", "-o", "a.spv", "--bind", "auto", "--dump-passes", "dumps")
    expected = {"00-input.spv": table_shader(), "01-tables.spv": Path("a.spv").read_bytes()}
    dumps = tree("dumps/table.comp.spv")
    assert {name: data for name, data in dumps.items() if name.endswith(".spv")} == expected
    steps = [name.partition("-")[2] for name in sorted(dumps) if name.endswith(".txt")]
    assert steps[0] == "input.txt" and {"tables.simplify.txt", "tables.txt"} <= set(steps)
    assert (
        b"predraw_tables" not in dumps["000-input.txt"]
        and b"predraw_tables" in dumps[max(dumps, key=lambda name: name.endswith("-tables.txt"))]
    )
    opt("in/table.comp.spv", "-o", "a.spv", "--passes", "fetches", "--dump-passes", "dumps")
    assert sorted(tree("dumps/table.comp.spv")) == ["00-input.spv", "000-input.txt", "001-fetches.txt"]


@pytest.mark.parametrize(("format", "opening", "closing"), [("c", "", ""), ("num", "{", "}")])
def test_c_arrays_compile_to_the_same_bytes(opt, shaders, format, opening, closing):
    opt("in/table.comp.spv", "-o", "out/", "--bind", "auto", f"-mfmt={format}")
    Path("main.c").write_text(f"""
        #include <stdint.h>
        #include <stdio.h>
        static const uint32_t module[] = {opening}
        #include "out/table.comp.spv.inc"
        {closing};
        static const uint32_t tables[] = {opening}
        #include "out/table.comp.tables.bin.inc"
        {closing};
        int main(void) {{ fwrite(module, sizeof module, 1, stdout); fwrite(tables, sizeof tables, 1, stdout); }}
    """)
    subprocess.run(["cc", "-Wall", "-Werror", "main.c", "-o", "main"], check=True)
    result = optimize(table_shader(), bind="auto")
    assert subprocess.check_output("./main") == result.spirv + result.files["shader.tables.bin"]
    opt("in/table.comp.spv", "-o", "out/", "--format", format)
    assert list(tree("out")) == ["table.comp.spv.inc"]


def test_the_words_of_a_big_endian_module_are_numbers_in_c(opt):
    original = plain_shader()
    Path("a.spv").write_bytes(b"".join(original[at : at + 4][::-1] for at in range(0, len(original), 4)))
    assert opt("a.spv", "-o", "-", "--format", "c").output.startswith(b"{0x07230203,0x00010300,")


def test_stale_files_go_and_the_users_own_stay(opt, shaders):
    opt("in/table.comp.spv", "-o", "out/a.spv", "--bind", "auto")
    Path("out/a.uniforms.bin").write_bytes(b"mine")
    opt("in/deep/plain.comp.spv", "-o", "out/a.spv", "--bind", "auto")
    assert list(tree("out")) == ["a.spv", "a.spv.json", "a.uniforms.bin"]
    opt("in/table.comp.spv", "-o", "out/a.spv", "--bind", "auto", "--fixed-outputs")
    assert [name for name, data in tree("out").items() if not data] == [
        "a.preamble.bin", "a.preamble.h", "a.preamble.spv", "a.push.bin", "a.uniforms.bin"
    ]  # fmt: skip
    opt("in/table.comp.spv", "-o", "out/a.spv")
    assert list(tree("out")) == ["a.spv"]
    Path("out/a.spv.json").write_text('{"format": 1, "entryPoints": []}')
    opt("in/table.comp.spv", "-o", "out/a.spv")
    assert list(tree("out")) == ["a.spv", "a.spv.json"]


def test_a_manifest_cannot_have_other_files_removed(opt, shaders):
    opt("in/table.comp.spv", "-o", "a.spv", "--bind", "auto")
    Path("a.spv.json").write_text(Path("a.spv.json").read_text().replace("a.tables.bin", "notes.txt"))
    Path("notes.txt").write_text("mine")
    opt("in/table.comp.spv", "-o", "a.spv")
    assert Path("notes.txt").exists()


def test_turning_link_on_and_off_leaves_no_stale_manifest(opt, shaders):
    stages = ["in/table.comp.spv", SAMPLES / "dither.frag"]
    for flags in (["--link"], [], ["--link"]):
        shutil.rmtree("fresh", ignore_errors=True)
        for folder in ("out", "fresh"):
            assert opt(*stages, "-o", folder, "--bind", "auto", *flags).status == 0
        assert tree("out") == tree("fresh")


def test_in_place_twice_loses_nothing(opt, shaders):
    opt(shaders, "-o", "expected", "--bind", "auto")
    assert opt(shaders, "-o", shaders, "--bind", "auto").status == 0
    for flags in (["--bind", "auto"], []):
        run = opt("in/table.comp.spv", "-o", "in/table.comp.spv", *flags)
        assert run.status == 0 and "already optimized it" in run.messages[0]
        assert tree(shaders) == tree("expected")


def test_an_optimized_input_never_costs_its_manifest(opt, shaders):
    opt("in/table.comp.spv", "-o", "out/a.spv", "--bind", "auto")
    before = tree("out")
    shutil.copy("out/a.spv", "copy.spv")
    run = opt("copy.spv", "-o", "out/a.spv")
    assert (run.status, tree("out")) == (2, before)
    assert "it needs what out/a.spv.json lists" in opt("out/a.spv", "-o", "b.spv").messages[0]


def test_the_function_reports_each_file_in_order(shaders):
    Path("in/bad.spv").write_bytes(b"")
    seen, steps = [], []
    result = optimize_files(
        shaders, "out", bind="auto", jobs=1, on_file=seen.append, progress=lambda *step: steps.append(step)
    )
    assert list(result.files) == seen
    assert steps == [(1, 3), (2, 3), (3, 3)]
    bad, plain, table = result.files
    assert result.errors == (bad.error,) and bad.error.startswith("in/bad.spv: ")
    assert (plain.passes, table.passes, table.manifest) == ((), ("tables",), Path("out/table.comp.spv.json"))


def test_an_output_that_is_the_same_is_still_made_newer(opt, shaders):
    opt("in/table.comp.spv", "-o", "a.spv")
    os.utime("a.spv", (1, 1))
    opt("in/table.comp.spv", "-o", "a.spv")
    assert Path("a.spv").stat().st_mtime >= Path("in/table.comp.spv").stat().st_mtime


def test_an_output_that_is_a_link_stays_one(opt, shaders):
    Path("a.spv").symlink_to("real/b.spv")
    opt("in/deep/plain.comp.spv", "-o", "a.spv")
    assert Path("a.spv").is_symlink() and tree("real") == {"b.spv": plain_shader()}
