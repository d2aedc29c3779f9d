"""What holds for all formats, and the JSON and Markdown ones."""

import json
import os
import statistics
import typing
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from predraw.api.report import ReportFormat, compare_statistics
from predraw.report.statistics_file import read_statistics
from tests.report.runs import EXAMPLE, FORMATS, HOSTILE_NAMES, pair, run, save, text
from tests.support.tools import predraw

ALL = typing.get_args(ReportFormat)


def rendered(markdown):
    return ElementTree.fromstring(f"<div>{MarkdownIt().enable(['table', 'strikethrough']).render(markdown)}</div>")


def rows(table):
    return [["".join(cell.itertext()) for cell in row] for row in table.iter("tr")]


def test_the_command_offers_every_format():
    assert "|".join(ALL) in predraw("report", "--help").stdout


@pytest.mark.parametrize("format", ALL)
def test_every_format_gives_the_geometric_mean_and_the_extremes(format):
    mean = statistics.geometric_mean(after / before for before, after in zip(*EXAMPLE, strict=True))
    report = text({"Instructions": EXAMPLE}, format)
    assert (f"{mean:.9f}" if format == "json" else f"{mean - 1:.2%}") in report
    words = report.lower().replace("most_", "most ")
    assert words.index("most helped") < words.index("s4") < words.index("s1", words.index("most helped"))
    assert "s3" in words[words.index("most hurt") :]


@pytest.mark.parametrize(("before", "after", "mean"), [([8, 4], [0, 1], 0.25), ([8, 4], [0, 4], None), ([0], [0], 1)])
def test_the_geometric_mean_leaves_out_zeros(before, after, mean):
    total = compare_statistics(*pair({"Scratch": (before, after)})).statistics["Scratch"]
    assert total.geometric_mean == pytest.approx(mean)


def test_json_totals_leave_out_a_shader_whose_loops_changed():
    columns = {"Instructions": EXAMPLE, "Loops": ([1] * 6, [0] + [1] * 5), "Threads": ([1] * 6, [2] * 6)}
    assert json.loads(text(columns, "json"))["statistics"] == {
        "Instructions": {"before": 400, "after": 375, "helped": 3, "hurt": 1},
        "Loops": {"before": 6, "after": 5, "helped": 1, "hurt": 0},
        "Threads": {"before": 5, "after": 10, "helped": 5, "hurt": 0},
    }


def test_json_format_1_stays_as_it_is():
    before = read_statistics(FORMATS / "statistics-1.json")
    shaders = {name: dict(values) for name, values in before.shaders.items()}
    shaders["blur.frag.spv"]["Inverse Throughput"] = 252
    shaders["sky/clouds.comp.spv"] |= {"Scratch size": 0, "Inverse Throughput": 1005}
    after = run(shaders, before.failed, before.target, before.driver)
    assert compare_statistics(before, after, format="json").text == (FORMATS / "report-1.json").read_text()


def test_markdown_tables():
    totals, regressions, helped, _ = rendered(text({"Instructions": EXAMPLE}, "markdown")).iter("table")
    assert rows(totals)[1] == ["Instructions", "500", "465", "-7.00%", "-7.05%", "4", "1"]
    assert rows(regressions)[1:] == [["s3", "Instructions 80 -> 81 (+1.25%)"]]
    assert rows(helped)[1] == ["s4", "40", "34", "-15.00%"]


@pytest.mark.parametrize("name", HOSTILE_NAMES)
def test_names_stay_text_in_markdown(name):
    before = run({name: {name: 2}, "broken": {name: 2}}, target=name, driver=name)
    after = run({name: {name: 1}, f"{name}2": {name: 1}}, {"broken": name}, target=name, driver=name)
    page = rendered(compare_statistics(before, after, format="markdown").text)
    totals, regressions, helped = page.iter("table")
    assert rows(totals)[1][:3] == rows(helped)[1][:3] == [name, "2", "1"]
    assert rows(regressions)[1] == ["broken", f"stopped compiling: {name}"]
    assert "".join(page.find("h3").itertext()) == f"Shader statistics for {name}"
    assert page.find(".//li/code").text == f"{name}2"
    assert not {element.tag for element in page.iter()} & {"a", "em", "h1", "img", "s", "script"}


def test_markdown_fits_in_a_comment():
    names = [f"{'folder/' * 100}{index}" for index in range(3000)]
    before = run({name: {"Instructions": 1} for name in names[:2000]})
    after = run({name: {"Instructions": 2} for name in names[1000:]})
    report = compare_statistics(before, after, format="markdown").text
    assert len(report) < 65536
    assert "**1000 shaders hurt.**" in report
    assert "And 980 more." in report


@pytest.mark.parametrize("format", [format for format in ALL if format != "json"])
def test_control_characters_and_undecodable_names_are_spelled_out(format):
    before, after = (run({"a\n\x1b[2J\udcff": {"Instructions": value}}) for value in (2, 1))
    report = compare_statistics(before, after, format=format).text.encode()
    assert b"\x1b" not in report
    assert b"udcff" in report


@pytest.mark.parametrize("format", ALL)
def test_a_run_where_nothing_compiles_any_more(format):
    report = compare_statistics(run({"a": {"Instructions": 1}}), run({}, {"a": "crashed"}), format=format, gate=True)
    assert [regression.shader for regression in report.regressions] == ["a"]
    assert report.text.endswith("\n")


_VALUES = st.integers(0, 3) | st.integers(-(2**64), 2**64) | st.floats(-(2**64), 2**64).map(lambda x: round(x, 6))
_SHADERS = st.lists(
    st.fixed_dictionaries({"Instructions": _VALUES}, optional={"Loops": _VALUES, "SIMD16: Threads": _VALUES}),
    min_size=1,
    max_size=6,
)


@settings(max_examples=60)
@given(_SHADERS, _SHADERS)
def test_any_values_print_and_swapping_the_files_swaps_the_sides(old, new):
    before, after = (run({str(index): shader for index, shader in enumerate(side)}) for side in (old, new))
    for format in ALL:
        forward = compare_statistics(before, after, format=format)
    backward = compare_statistics(after, before, format="json")
    assert {name: (each.before, each.helped) for name, each in forward.statistics.items()} == {
        name: (each.after, each.hurt) for name, each in backward.statistics.items()
    }
    assert compare_statistics(before, before, gate=True).regressions == ()


@pytest.mark.parametrize("format", ["shader-db", "html"])
def test_output_is_utf8_whatever_the_locale_and_hash_seed(tmp_path, format):
    columns = {"Instructions": EXAMPLE, "Spills": EXAMPLE[::-1], "Threads": EXAMPLE}
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252", "PYTHONHASHSEED": "7"}
    done = predraw("report", *save(tmp_path, *pair(columns)), "--format", format, env=environment, text=False)
    assert done.stdout.decode() == text(columns, format)


def test_the_output_files_suffix_picks_the_format(tmp_path):
    columns = {"Instructions": EXAMPLE}
    done = predraw("report", *save(tmp_path, *pair(columns)), "-o", tmp_path / "new" / "report.md")
    assert (done.returncode, done.stdout) == (0, "")
    assert (tmp_path / "new" / "report.md").read_text() == text(columns, "markdown")
