"""Each mistake gets one line and exit status 2, and damages nothing."""

import os
import struct
from pathlib import Path

import pytest

from tests.opt.shaders import PLAIN_SOURCE, plain_shader, table_shader, tree
from tests.support.tools import predraw


def with_word(spirv, position, word):
    return spirv[: position * 4] + struct.pack("<I", word) + spirv[position * 4 + 4 :]


def with_undefined_id(spirv):
    """The last `OpStore` stores an id that nothing defines."""
    bound = struct.unpack_from("<I", spirv, 12)[0]
    return with_word(with_word(spirv, 3, bound + 1), spirv.rindex(struct.pack("<I", 0x3003E)) // 4 + 2, bound)


DAMAGE = {
    "empty": lambda spirv: b"",
    "not SPIR-V": lambda spirv: b"#version 450\nvoid main() {}\n",
    "cut in a word": lambda spirv: spirv[:-2],
    "cut in a function": lambda spirv: spirv[:-8],
    "header alone": lambda spirv: spirv[:20],
    "instruction of no length": lambda spirv: with_word(spirv, 5, 17),
    "bound past the limit": lambda spirv: with_word(spirv, 3, 4_194_304 + 1),
    "undefined id": with_undefined_id,
}


def assert_refused(opt, arguments, *phrases):
    before = tree(".")
    status, output, (message,) = opt(*arguments)
    assert (status, output) == (2, b"")
    assert message.startswith("error: ") and all(phrase in message for phrase in phrases), message
    assert tree(".") == before


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_bad_module_leaves_the_earlier_output(opt, damage):
    Path("a.spv").write_bytes(table_shader())
    opt("a.spv", "-o", "out.spv", "--bind", "auto")
    Path("a.spv").write_bytes(damage(table_shader()))
    assert_refused(opt, ["a.spv", "-o", "out.spv", "--bind", "auto"], "error: a.spv: ")
    assert_refused(opt, ["a.spv", "-o", "out.spv", "--bind", "auto", "--link"], "error: a.spv: ")


def test_a_module_past_the_size_limit(opt):
    with open("huge.spv", "wb") as file:
        file.truncate((64 << 20) + 4)
    assert opt("huge.spv", "-o", "out.spv").messages == ["error: huge.spv: larger than the limit of 64 MiB"]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("missing.spv -o a.spv", "missing.spv: No such file"),
        ("in/table.comp.spv -o a.spv --bind 0:1", "in/table.comp.spv: binding 0:1, granted for tables, is already"),
        ("in -o out --target amd", "amd-rdna2, amd-rdna3"),
        ("in -o out --passes table", "tables, preamble, promote, fetches"),
        ("in -o out --format hex", "spirv, c, num"),
        ("in -o out --jobs 0", "at least 1"),
        ("in -o out --cache-size 0", "at least 1"),
        ("in -o out --target apple-m1 --target intel-xe", "several targets need --tune"),
        ("in -o out --scheduler nonsense://127.0.0.1:0", "give an address"),
        ("in -o out --tune", "generic has none"),
        ("in -o out --manifest m.json", "takes one input"),
        ("in -o out --config a --no-config", "not both"),
        ("in -o out --link", "in/deep/plain.comp.spv and in/table.comp.spv are both compute shaders"),
        ("in -o -", "standard output takes one input"),
        ("in -o plain.comp", "must be a folder"),
        ("in/table.comp.spv -o - --bind auto", "give --manifest"),
        ("in/table.comp.spv -o - --depfile d", "--depfile needs an output file"),
        ("in/table.comp.spv -o a.spv --manifest in", "must name a file"),
        ("in/table.comp.spv -o a.spv --manifest a.spv", "would overwrite another output"),
        ("in/table.comp.spv -o a.spv --manifest in/table.comp.spv", "is an input"),
        ("in/table.comp.spv -o a.spv --depfile in/table.comp.spv", "is an input"),
        ("in/table.comp.spv -o in/table.comp.spv --format c", "is an input"),
        ("in/table.comp.spv -o plain.comp/a.spv", "plain.comp"),
        ("plain.comp -o plain.comp", "is an input"),
        ("broken.comp -o a.spv", "broken.comp: glslang"),
    ],
)
def test_a_mistake_in_the_arguments(opt, shaders, arguments, phrase):
    Path("plain.comp").write_text(PLAIN_SOURCE)
    Path("broken.comp").write_text(PLAIN_SOURCE.replace("uint", "unit"))
    assert_refused(opt, arguments.split(), phrase)


@pytest.mark.parametrize("name", ["opt", "amdgpu", "stats", "verify"])
@pytest.mark.parametrize(("first", "second"), [("", "out"), ("in", "")])
def test_an_empty_name_is_not_the_working_folder(command, shaders, name, first, second):
    between = {"verify": [], "stats": ["--target", "apple-m1", "-o"]}.get(name, ["-o"])
    assert_refused(command, [name, first, *between, second], "is empty")


def test_a_named_pass_that_lacks_storage_gets_a_warning(opt, shaders):
    assert opt("in", "-o", "out", "--passes", "preamble", "-q").messages == [
        "warning: --passes preamble can change nothing without storage; give --bind or --push"
    ]
    assert opt("in", "-o", "out", "--passes", "preamble", "--bind", "1:0", "-q").messages == []


def test_names_that_the_locale_cannot_spell(drivers, shaders):
    Path("in/table.comp.spv").rename("in/表.spv")
    listed = predraw("stats", "in", "--target", "apple-m1", env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert (listed.returncode, "\\u8868.spv" in listed.stdout) == (0, True)
    Path("flags").write_text("-o ö/", "utf-8")
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    refused = predraw("opt", "in", "@flags", env=ascii_only)
    assert (refused.returncode, refused.stderr.count("\n"), "UTF-8 locale" in refused.stderr) == (2, 1, True)


def test_an_output_may_not_land_on_another_input(opt, shaders):
    Path("in/plain.comp.spv").write_bytes(table_shader())
    assert_refused(opt, ["in/deep/plain.comp.spv", "in/plain.comp.spv", "-o", "out"], "would both be named")
    Path("other").mkdir()
    Path("other/table.comp.spv").write_bytes(plain_shader())
    Path("out").mkdir()
    Path("out/table.comp.spv").symlink_to("../in/plain.comp.spv")
    assert_refused(opt, ["other", "in/plain.comp.spv", "-o", "out"], "is an input")


def test_an_output_may_not_land_on_a_side_file(opt):
    for name in ("a.spv", "a.preamble.spv"):
        Path(name).write_bytes(plain_shader())
    assert_refused(opt, ["a.spv", "a.preamble.spv", "-o", "out", "--bind", "auto"], "would overwrite another output")


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_bad_file_does_not_stop_the_batch(opt, shaders, jobs):
    Path("in/bad\nname.spv").write_bytes(table_shader()[:-8])
    Path("out/table.comp.spv").mkdir(parents=True)
    status, _, (first, second, summary) = opt(shaders, "-o", "out", "--jobs", jobs)
    assert status == 2
    assert first.startswith("error: in/bad name.spv: ")
    assert second == "error: out/table.comp.spv: Is a directory"
    assert summary == "3 shaders: 0 optimized, 1 unchanged, 2 failed"
    assert tree("out") == {"deep/plain.comp.spv": plain_shader()}
