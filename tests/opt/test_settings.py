"""`predraw.toml`, response files and the reading of flags."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from predraw.api.opt import optimize_files
from predraw.build.settings_file import load_project
from predraw.cli import opt as typer_opt
from predraw.cli.opt_flags import FLAGS, read_plainly, spelling_of
from predraw.cli.response_files import expand_response_files
from tests.opt.shaders import plain_shader, sample, table_shader, tree
from tests.support.tools import ROOT, predraw


def grant(path):
    manifest = json.loads(Path(f"{path}.json").read_text())
    (tables,) = manifest["resources"]
    return manifest["target"], tables["set"], tables["binding"], tables["descriptor"]


@pytest.fixture
def project():
    shutil.copy(ROOT / "tests/formats/settings-1.toml", "predraw.toml")
    Path("mobile/deep").mkdir(parents=True)
    Path("a.spv").write_bytes(table_shader())
    Path("mobile/deep/b.spv").write_bytes(table_shader())
    Path("mobile/c.vert.spv").write_bytes(sample("transform.vert"))


def test_format_1_with_its_overrides_is_found_from_below(opt, project, monkeypatch):
    monkeypatch.chdir("mobile")
    assert opt("..", "-o", "../out").status == 0
    assert grant("../out/a.spv") == ("amd-rdna2", 1, 0, "storage-buffer")
    assert grant("../out/mobile/deep/b.spv") == ("adreno-750", 2, 4, "uniform-buffer")
    assert not Path("../out/mobile/c.vert.spv.json").exists()
    assert Path("../shader-cache").is_dir()


def test_flags_win(opt, project):
    opt("mobile/deep/b.spv", "-o", "out/b.spv", "--bind", "3:1")
    assert grant("out/b.spv") == ("adreno-750", 3, 1, "storage-buffer")
    for flags in (["--bind", ""], ["--no-config"]):
        opt("a.spv", "-o", "plain/a.spv", *flags)
        assert list(tree("plain")) == ["a.spv"]


def test_the_function_reads_settings_only_when_asked(project):
    assert optimize_files("a.spv", "out.spv").files[0].manifest is None
    assert optimize_files("a.spv", "out.spv", config=True).files[0].manifest == Path("out.spv.json")


def test_linked_stages_must_agree(opt, project):
    assert "their settings differ" in opt("a.spv", "mobile/c.vert.spv", "-o", "out", "--link").messages[0]


def test_paths_are_relative_to_the_file_and_are_in_the_depfile(opt):
    Path("my settings/gpus").mkdir(parents=True)
    Path("my settings/s.toml").write_text('\ufeffformat = 1\r\nopt.target = "gpus/mine.toml"\r\n')
    Path("my settings/gpus/mine.toml").write_text('format = 1\nextends = "base.toml"')
    Path("my settings/gpus/base.toml").write_text('format = 1\nextends = "apple-m1"')
    Path("$a#.spv").write_bytes(plain_shader())
    assert opt("$a#.spv", "-o", "o.spv", "--config", "my settings/s.toml", "--depfile", "o.d").status == 0
    assert Path("o.d").read_text().split(" \\\n  ") == [
        "o.spv:", r"$$a\#.spv", r"my\ settings/s.toml", r"my\ settings/gpus/mine.toml", "my\\ settings/gpus/base.toml\n"
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("*.frag", "ui/deep/a.frag", True),
        ("./*.frag", "ui/a.frag", False),
        ("ui/*.frag", "ui/a.frag", True),
        ("ui/*.frag", "ui/deep/a.frag", False),
        ("ui/*.frag", "old/ui/a.frag", False),
        ("ui/**/*.frag", "ui/a.frag", True),
        ("**/ui/**", "old/ui/deep/a.frag", True),
        ("ui/", "ui/deep/a.frag", True),
        ("../shared/a?.[fv]*", "../shared/a1.vert", True),
        ("*.FRAG", "a.frag", False),
    ],
)
def test_patterns(pattern, path, matches):
    Path("predraw.toml").write_text(f'format = 1\n[[opt.override]]\nfiles = "{pattern}"')
    assert load_project(True).overrides_for(Path(path)) == ((0,) if matches else ())


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("", "must start with `format = 1`"),
        ("format = 2", "upgrade predraw"),
        ("format = 1\n[opt", "not valid TOML"),
        ("format = 1\nbind = 'auto'", "unknown key 'bind'"),
        ("format = 1\nopt.binds = 'auto'", "unknown key 'opt.binds'; the keys there are exact, "),
        ("format = 1\nopt.exact = 'no'", "'opt.exact' must be true or false"),
        ("format = 1\nopt.allow = [1]", "'opt.allow[0]' must be a string"),
        ("format = 1\nopt.jobs = true", "whole number"),
        ("format = 1\nopt.passes = 'table'", "unknown pass 'table'"),
        ("format = 1\n[opt.override]\nexact = true", "'opt.override' must be an array"),
        ("format = 1\n[[opt.override]]\nexact = true", "must name the shaders"),
        ("format = 1\n[[opt.override]]\nfiles = '*'\njobs = 2", "unknown key 'opt.override[0].jobs'"),
    ],
)
def test_bad_settings(opt, shaders, text, phrase):
    Path("s.toml").write_text(text)
    status, _, (message,) = opt(shaders, "-o", "out", "--config", "s.toml")
    assert status == 2 and message.startswith("error: s.toml: ") and phrase in message
    assert not Path("out").exists()


def test_a_bad_flag_is_not_blamed_on_the_settings(opt, project):
    assert opt("a.spv", "-o", "b.spv", "--allow", "x").messages[0].startswith("error: unknown feature 'x'")


def test_response_files(command):
    Path("outer").write_bytes(b"\xef\xbb\xbf# flags\r\n'a b' \"c d\" e\\ f\r\n\r\n\t@inner g#h ''")
    Path("inner").write_text("--exact\n")
    words = ["x", "a b", "c d", "e f", "--exact", "g#h", "", "--", "@y"]
    assert expand_response_files(["x", "@outer", "--", "@y"]) == words
    Path("other command").write_text("targets")
    assert b"amd-rdna2" in command("@other command").output


@pytest.mark.parametrize(
    ("data", "phrase"),
    [
        (b"@r @r", "in a loop"),
        (b"a\n'b", "line 2: No closing"),
        (b"\xff", "line 1"),
        (b"a\0", "UTF-8"),
        (b"@x", "No such"),
    ],
)
def test_bad_response_files(command, data, phrase):
    Path("r").write_bytes(data)
    status, _, (message,) = command("opt", "@r")
    assert status == 2 and phrase in message


def spellings(argument, flag):
    names = [spelling_of(argument), *flag.aliases]
    if flag.holds is bool:
        return [[name] for name in names] + [[spelling_of(f"no_{argument}")]] * flag.is_optional
    values = ["3", "12"] if flag.holds is int else ["a,b", "-", "--exact", "x=1:2"]
    return [words for value in values for words in (*([name, value] for name in names), [f"{names[0]}={value}"])]


def test_a_plain_line_is_read_as_typer_reads_it(monkeypatch):
    read = []
    monkeypatch.setattr(typer_opt, "run_opt", lambda **arguments: read.append(arguments) or 0)
    parser = typer.main.get_command(typer_opt.app)
    pieces = [words for argument, flag in FLAGS.items() for words in spellings(argument, flag)]
    pieces += [["b.spv"], ["-"], ["--"], ["-j4"], ["-oout"], ["-mfmt=c"], ["--bind", ""]]

    def check(chosen):
        words = ["a.spv", "-o", "x", *(word for piece in chosen for word in piece)]
        parser.main(list(words), standalone_mode=False)
        assert read_plainly(words) == read.pop()

    for piece in pieces:
        check([piece])
    given(st.lists(st.sampled_from(pieces), max_size=8))(check)()


@pytest.mark.parametrize(
    "line", ["--help", "a.spv", "-o x", "a -o", "a -o x --exat", "a -o x -j two", "a -o x --link=1"]
)
def test_any_other_line_is_left_to_typer(command, line):
    assert read_plainly(line.split()) is None
    assert command("opt", *line.split()).status == (0 if line == "--help" else 2)


def test_one_file_loads_nothing_heavy(installed, shaders):
    done = predraw("opt", "in/table.comp.spv", "-o", "a.spv", "--bind", "auto", env={**installed, "PYTHONVERBOSE": "1"})
    loaded = {line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")}
    assert "predraw.api.opt" in loaded
    assert not loaded & {"typer", "rich", "numpy", "subprocess", "multiprocessing", "platformdirs", "concurrent"}


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("opt --inv", ["--invariant-position"]),
        ("opt --target amd-v", ["amd-vega"]),
        ("opt --passes tables,f", ["tables,fetches"]),
    ],
)
def test_completion(command, monkeypatch, line, offered):
    monkeypatch.setenv("_PREDRAW_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"predraw {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    assert command().output.decode().split() == offered


def test_a_terminal_gets_a_progress_bar(installed, shaders):
    reader, terminal = os.openpty()
    arguments = [sys.executable, "-m", "predraw", "opt", "in", "-o", "out", "-j1"]
    subprocess.run(arguments, stderr=terminal, env={**installed, "TERM": "xterm"}, check=True)
    shown = os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)
    assert b"Optimizing" in shown and b"2/2" in shown
