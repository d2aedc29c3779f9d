"""The formats, the gate and the baseline."""

import json
import os
import re
import shutil
from pathlib import Path

import jsonschema
import pytest

import predraw
from tests.advice.shaders import VERTEX, fragment, path_of
from tests.support.tools import ROOT, glsl

# The pattern of the `$gcc` problem matcher in Visual Studio Code's C++ extension.
GCC_LINE = re.compile(r"^(.*?):(\d+):(\d*):?\s+(?:fatal\s+)?(warning|error):\s+(.*)$", re.MULTILINE)
UNRULY = "\x1b[2J\x07\u202e {0} [a](b) <b>"


@pytest.fixture(scope="module")
def sarif_schema():
    path = ROOT / ".tools/sarif/schema.json"
    if not path.is_file():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("tools/test.sh installs SARIF's schema")
    return json.loads(path.read_text("utf-8-sig"))


def test_the_text_marks_the_expression(advise, write):
    done = advise(write("a.vert", VERTEX))
    assert (done.status, done.messages) == (0, [])
    assert re.sub(r"\d+(?=%| of the| operations)", "N", done.output.decode()).splitlines() == [
        "a.vert:5:19: warning: `proj * view * model` is the same for the whole draw (N% of the shader) [per-draw]",
        "   |",
        " 5 |     gl_Position = proj * view * model * vec4(position, 1);",
        "   |                   ^^^^^^^^^^^^^^^^^^^",
        "   = cost: about N of the shader's N operations",
        "   = cure: precompute it and pass it as a uniform, or let `opt --bind auto` do that",
        "",
        "1 finding in 1 shader.",
    ]


@pytest.mark.parametrize("indent", ["\t\t", " " * 300, "/* \x1b[2J */ "])
def test_the_marks_stay_under_the_expression(advise, write, indent):
    lines = advise(write("a.vert", VERTEX.replace("    gl_", f"{indent}gl_"))).output.decode().splitlines()
    assert lines[2][lines[3].index("^") : len(lines[3])] == "proj * view * model" and len(lines[2]) < 140


@pytest.mark.parametrize("format", ["text", "concise"])
def test_a_problem_matcher_sees_each_finding_once(advise, format):
    text = advise(path := path_of("transform.vert"), "--format", format).output.decode()
    places = [(file, int(line), int(column)) for file, line, column, *_ in GCC_LINE.findall(text)]
    assert places == [(str(path), 9, 24), (str(path), 12, 14), (str(path), 11, 17), (str(path), 10, 17)]
    assert format == "text" or len(text.splitlines()) == 5


def test_json_has_the_promised_members(advise):
    document = json.loads(advise(path_of("transform.vert"), "--format", "json").output)
    findings = document["findings"]
    assert document["format"] == 1
    assert all({"file", "line", "kind", "expression", "saving", "share"} <= finding.keys() for finding in findings)
    assert ["blocked" in finding for finding in findings] == [False, False, False, True]
    assert findings == sorted(findings, key=lambda finding: -finding["saving"])


def test_sarif_is_valid(advise, write, sarif_schema):
    inputs = write("a dir/ä#.vert", VERTEX), write("b.spv", glsl(VERTEX, "vert")), path_of("blur.frag"), "none.frag"
    done = advise(*inputs, "--format", "sarif", "--fail-above", "50")
    jsonschema.validate(document := json.loads(done.output), sarif_schema)
    (run,) = document["runs"]
    assert done.status == 2 and not run["invocations"][0]["executionSuccessful"]
    assert [result["level"] for result in run["results"][:3]] == ["error", "error", "warning"]
    assert all(run["tool"]["driver"]["rules"][each["ruleIndex"]]["id"] == each["ruleId"] for each in run["results"])
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20dir/%C3%A4%23.vert"},
        "region": {"startLine": 5, "startColumn": 19, "endLine": 5, "endColumn": 38},
    }


@pytest.mark.parametrize("format", ["text", "concise", "json", "sarif"])
def test_source_text_and_names_stay_text(advise, write, format):
    name = "Q" * len(UNRULY.encode())
    named = glsl(VERTEX.replace("proj", name), "vert").replace(name.encode(), UNRULY.encode())
    commented = VERTEX.replace("1);", f"1); // {UNRULY}").encode() + b"// \xff\n"
    done = advise(write("a\n::error::.spv", named), write("b.vert", commented), "--format", format)
    lines = done.output.decode().split("\n")
    assert done.status == 0 and all(line.isprintable() and not line.startswith("::") for line in lines)
    if format == "json":
        assert json.loads(done.output)["findings"][0]["expression"] == f"{UNRULY} * view * model"
    elif format == "sarif":
        message = json.loads(done.output)["runs"][0]["results"][0]["message"]["text"]
        assert message.isprintable() and "{{0}}" in message and "](" not in message
    else:
        assert r"\x1b[2J\x07\u202e" in lines[0]


@pytest.mark.parametrize(("limit", "status"), [("50", 1), ("50%", 1), ("95", 0), ("0", 1)])
def test_the_gate_fails_above_its_limit(advise, write, limit, status):
    done = advise(write("a.vert", VERTEX), "--fail-above", limit)
    assert (done.status, len(done.messages)) == (status, status)


@pytest.mark.parametrize("limit", ["-1", "101", "nan", "half", ""])
def test_a_limit_must_be_a_percentage(advise, write, limit):
    done = advise(write("a.vert", VERTEX), "--fail-above", limit)
    assert done.status == 2 and "give a percentage from 0 to 100" in done.messages[0]


def test_only_findings_that_the_baseline_lacks_fail(advise, write, monkeypatch):
    write("in/a.frag", fragment("colour = v * pow(u.a, u.b);"))
    assert advise("in", "--write-baseline", "known.json", "--fail-above", "1").status == 0
    # Neither another line, other spacing nor another working folder makes a finding new.
    write("in/a.frag", fragment("\n\ncolour = v.yxzw * pow( u.a,u.b );"))
    monkeypatch.chdir("in")
    done = advise(".", "--baseline", "../known.json")
    assert (done.status, done.output) == (0, b"No new findings in 1 shader, and 1 in the baseline.\n")
    write("a.frag", fragment("colour = v * pow(u.a, u.b);\ncolour = sin(colour) * exp(u.b);"))
    done = advise(".", "--baseline", "../known.json")
    assert done.status == 1 and b"exp(u.b)" in done.output and b"`pow" not in done.output
    assert advise(".", "--baseline", "../known.json", "--fail-above", "60").status == 0


def test_the_first_format_of_a_baseline_is_read_and_written():
    for name in ("transform.vert", "blur.frag"):
        shutil.copy(path_of(name), ".")
    sample = shutil.copy(ROOT / "tests/formats/baseline-1.json", ".")
    advice = predraw.advise(".", baseline=sample, jobs=1)
    assert {finding.file for finding in advice.known} == {"transform.vert"} and len(advice.known) == 4
    assert {finding.file for finding in advice.failing} == {"blur.frag"}
    predraw.advise("transform.vert", write_baseline="new.json")
    assert Path("new.json").read_text() == Path(sample).read_text()


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"format": 2, "findings": []}', '{"format": 1, "findings": [{"file": 3}]}', VERTEX]
)
@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
def test_a_file_that_is_no_baseline_is_named_and_kept(advise, write, text, flag):
    done = advise(write("a.vert", VERTEX), flag, path := write("other", text))
    (message,) = done.messages
    assert done.status == 2 and message.startswith("error: other: ") and path.read_text() == text


def test_a_bad_input_is_named_and_the_others_are_read(advise, write):
    inputs = write("a.vert", VERTEX), write("cut.spv", glsl(VERTEX, "vert")[:202]), write("b.frag", "void main(")
    done = advise(*inputs, "--write-baseline", "known.json")
    assert done.status == 2 and b"1 finding in 1 shader" in done.output
    assert [message.split(":")[1].strip() for message in done.messages] == ["cut.spv", "b.frag"]
    assert not Path("known.json").exists()


def test_the_settings_file_applies(advise, write):
    write("predraw.toml", 'format = 1\n[opt]\ntarget = "apple-m1"\n')
    assert advise(write("a.vert", VERTEX)).output.startswith(b"No findings")
    assert advise("a.vert", "--no-config").output.startswith(b"a.vert:5")
