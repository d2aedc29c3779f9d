import json

import pytest

from predraw.api.report import compare_statistics
from predraw.report.statistics_file import read_statistics
from predraw.support.errors import PredrawError
from tests.report.runs import FORMATS, run, save
from tests.support.tools import predraw

SAMPLE = FORMATS / "statistics-1.json"
ONE = {"a.spv": {"Instructions": 1}}


def changed(**members):
    return json.dumps(json.loads(SAMPLE.read_text()) | members).encode()


def test_format_1_is_read_and_written():
    file = read_statistics(SAMPLE)
    assert (file.target, file.driver) == ("amd-rdna2", "radv Mesa 26.1.6")
    assert file.shaders["blur.frag.spv"]["Instructions"] == 212
    assert file.failed == {"rays.rgen.spv": "ray generation shaders are not supported"}
    assert file.to_json() == SAMPLE.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_and_unknown_keys(tmp_path, encoding):
    path = tmp_path / "run.json"
    path.write_text(changed(comment="mine").decode() + "\r\n", encoding)
    assert read_statistics(path) == read_statistics(SAMPLE)


def test_flags_and_whole_floats_are_integers(tmp_path):
    path = tmp_path / "run.json"
    path.write_bytes(changed(shaders={"a": {"Early preamble": True, "Cycles": 2.0, "ALU": 0.5}}))
    assert json.dumps(read_statistics(path).shaders) == '{"a": {"Early preamble": 1, "Cycles": 2, "ALU": 0.5}}'


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not valid JSON"),
        (b"\x03\x02\x23\x07\xff\xfe", "not valid JSON"),
        (b"[" * 100000, "not valid JSON"),
        (b"[]", 'no "format"'),
        (b'{"format": 1, "modules": []}', 'no "shaders"'),
        (b'{"format": 2}', "format 2 is newer"),
        (b'{"format": 1, "format": 1}', "appears twice"),
        (changed(format="1"), "version number"),
        (changed(target=None), "'target' must be a string, not null"),
        (changed(shaders=[]), "'shaders' must be an object"),
        (changed(shaders={"a\nb": 1}), "must be an object, not 1"),
        (changed(shaders={"a": {"x": "12"}}), "'shaders.a.x' must be a number"),
        (changed(shaders={"a": {"x": float("nan")}}), "must be a number"),
        (changed(shaders={"a": {"x": 10**400}}), "must be a number"),
        (changed(failed={"a": 1}), "'failed.a' must be a string"),
        (changed(failed={"blur.frag.spv": "crashed"}), "under both"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, data, cause):
    path = tmp_path / "bad.json"
    path.write_bytes(data)
    with pytest.raises(PredrawError, match=cause) as caught:
        read_statistics(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("after", "flags", "cause"),
    [
        (run(ONE, target="intel-xe"), [], "different targets, 'apple-m1' and 'intel-xe'"),
        (run(ONE, driver="Mesa 26.2"), [], "different driver versions, 'Mesa 26.1.6' and 'Mesa 26.2'"),
        (
            run({"out/a.spv": {}}),
            [],
            "no shader in common that compiled (the first has 'a.spv', the second 'out/a.spv')",
        ),
        (run({"a.spv": {"Cycles": 1}}), [], "no statistic in common"),
        (run(ONE), ["--statistic", "instructions"], "no statistic 'instructions'; choose from 'Instructions'"),
        (run(ONE), ["--tolerance", "-1"], "0 or more"),
        (run(ONE), ["--tolerance", "nan"], "0 or more"),
        (run(ONE), ["--tolerance", "1,5"], "takes a percentage"),
        (run(ONE), ["--target", "absent.toml"], "absent.toml"),
        (run(ONE), ["-o", "before.json"], "would replace one of its inputs"),
    ],
)
def test_the_command_refuses_in_one_line(tmp_path, after, flags, cause):
    files = save(tmp_path, run(ONE), after)
    done = predraw("report", *files, *flags, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert cause in done.stderr
    assert read_statistics(files[0]) == run(ONE)


def test_a_mismatch_can_be_allowed():
    report = compare_statistics(run(ONE), run(ONE, driver="Mesa 26.2"), format="json", allow_mismatch=True)
    assert json.loads(report.text)["driver"] == "Mesa 26.1.6 -> Mesa 26.2"
    assert "different driver versions" in report.warnings[0]
