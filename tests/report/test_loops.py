"""A shader whose loops changed is never a gain by its length, on any vendor."""

import json

import pytest

import predraw
from predraw.optimizer.executed_work import executed_work
from predraw.report.loops import Loops
from predraw.report.statistics_file import read_statistics
from tests.report.runs import FORMATS, pair, run
from tests.support.drivers import ONE_TARGET_PER_VENDOR, require_drivers
from tests.support.tools import ROOT, glsl
from tests.support.tools import predraw as command

TIMING = ROOT / "tests" / "shaders" / "timing"
SHORT, LONG = ((TIMING / f"loop_{side}.comp").read_text() for side in ("before", "after"))
ROLLED = SHORT.replace("layout", "#extension GL_EXT_control_flow_attributes : require\nlayout", 1).replace(
    "for (", "[[dont_unroll]] for ("
)
BY_HAND = SHORT.replace("for (int k=0;k<16;k++)", "x=sin(x+pc.s)*x;" * 15)
CHANGES = {
    "longer": (SHORT, LONG),
    "longer, and rolled in both": (LONG.replace("4096", "1024"), LONG),
    "rolled": (SHORT, ROLLED),
    "rolled from straight code": (BY_HAND, ROLLED),
    "bounded by data": (SHORT, SHORT.replace("k<16", "k<pc.n")),
    "shorter": (LONG, SHORT),
    "unrolled": (ROLLED, SHORT),
    "lighter": (LONG, LONG.replace("sin(x+pc.s)*x", "(x+pc.s)*x")),
}
MAY_RUN_MORE = sorted(f"{name}.spv" for name in list(CHANGES)[:5])


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    require_drivers()
    both = [tmp_path_factory.mktemp(side) for side in ("before", "after")]
    for name, sources in CHANGES.items():
        for folder, source in zip(both, sources, strict=True):
            (folder / f"{name}.spv").write_bytes(glsl(source))
    return both


@pytest.mark.parametrize("target", ONE_TARGET_PER_VENDOR)
def test_changed_loops_are_no_gain_and_fail_the_gate_unless_they_run_no_more(folders, target):
    before, after = (predraw.stats(folder, target=target, jobs=1)[0] for folder in folders)
    report = predraw.compare_statistics(before, after, gate=True)
    assert sorted(report.loops_changed) == sorted([*MAY_RUN_MORE, "shorter.spv", "unrolled.spv"])
    assert sorted(regression.shader for regression in report.regressions) == MAY_RUN_MORE
    cost = report.statistics[before.headline[0]]
    assert (cost.helped, cost.hurt, cost.before) == (1, 0, before.shaders["lighter.spv"][before.headline[0]])


def test_the_command_names_the_shader_in_every_format_and_can_allow_it(tmp_path):
    require_drivers()
    files = [tmp_path / "before.json", tmp_path / "after.json"]
    for source, file in zip((SHORT, LONG), files, strict=True):
        (tmp_path / "loop.spv").write_bytes(glsl(source))
        predraw.stats(tmp_path / "loop.spv", target="nvidia-ampere", output=file)
    refused = command("report", *files, "--fail-on-hurt")
    assert (
        refused.returncode == 1 and "loop.spv: its loops changed, and it may run more: loops 0 -> 1" in refused.stderr
    )
    assert command("report", *files, "--fail-on-hurt", "--allow-loop-changes").returncode == 0
    for format in ("shader-db", "fossil", "markdown", "html"):
        text = predraw.compare_statistics(*files, format=format, allow_loop_changes=True).text
        listing = text.partition("since their loops changed")[2]
        assert "loop.spv" in listing and "Static cycle count" in listing and "Most helped" not in text
    listed = json.loads(predraw.compare_statistics(*files, format="json").text)["loops_changed"]["loop.spv"]
    assert (listed["before"]["trips"], listed["after"]["trips"], listed["runs_no_more"]) == ([16], [4096], False)


@pytest.mark.parametrize(
    ("header", "trips"),
    [
        ("int k = 0; k < 100000; k += 4", (25000,)),
        ("int k = 1000; k > 0; k--", (1000,)),
        ("int k = 0; k < min(pc.n, 24); k++", (24,)),
        ("int k = 0; k < clamp(pc.n, 1, 24); k++", (24,)),
        ("int k = 0; k < (pc.n > 24 ? 24 : pc.n); k++", (24,)),
        ("int k = 0; k < (pc.n < 24 ? 24 : pc.n); k++", (0, 1)),
        ("int k = 0; k < max(pc.n, 24); k++", (0, 1)),
        ("int j = 0; j < 3; j++) for (int k = 0; k < pc.n; k++", (3, 3)),
    ],
)
def test_trips(header, trips):
    assert executed_work(glsl(SHORT.replace("int k=0;k<16;k++", header)), {}).trips == trips


def test_trips_follow_specialization():
    spirv = glsl(SHORT.replace("k<16", "k<N").replace("void main", "layout(constant_id=0) const int N=2; void main"))
    assert executed_work(spirv, {"N": 999}).trips == (999,)


def test_a_file_without_loops_compares_with_one_that_has_them():
    old = read_statistics(FORMATS / "statistics-1.json")
    new = read_statistics(FORMATS / "statistics-1-loops.json")
    assert new.loops["blur.frag.spv"] == Loops(1, (40, 12), (0, 1))
    report = predraw.compare_statistics(old, new, gate=True)
    assert not report.regressions and not report.loops_changed and "only one says what loops" in report.warnings[0]


def test_without_a_count_from_the_driver_the_trips_are_the_sign():
    before, after = (
        run({"s": {"Instructions": size}})._replace(loops={"s": Loops(None, (work,), (trips,))})
        for size, work, trips in ((90, 100, 16), (20, 25600, 4096))
    )
    assert [regression.shader for regression in predraw.compare_statistics(before, after).regressions] == ["s"]


@pytest.mark.parametrize("format", ["shader-db", "fossil", "markdown", "html"])
def test_cycles_and_lost_widths_stand_beside_the_cost(format):
    columns = {"Instructions": ([100], [50]), "Cycles": ([200], [300]), "Max dispatch width": ([32], [16])}
    text = predraw.compare_statistics(*pair(columns, "intel-arc"), format=format).text.replace("&gt;", ">")
    assert "Cycles 200 -> 300 (+50.00%); lost SIMD32" in text.partition("Most helped in Instructions")[2]


@pytest.mark.parametrize("format", ["shader-db", "fossil", "markdown", "html"])
def test_spills_are_named_and_gated_though_the_shader_is_left_out(format):
    before, after = (
        run({"s": {"Instructions": size, "Spills": spills, "Fills": 0}})._replace(loops={"s": loops})
        for size, spills, loops in ((90, 0, Loops(1, (100,), (16,))), (80, 7, Loops(0, (50,), (16,))))
    )
    report = predraw.compare_statistics(before, after, format=format, gate=True, allow_loop_changes=True)
    totals, _, listing = report.text.replace("&gt;", ">").partition("since their loops changed")
    assert "Spills 0 -> 7" in listing and "Fills 0" not in listing and "0 -> 0" not in totals
    assert [regression.reasons for regression in report.regressions] == [("Spills 0 -> 7 (+inf%)",)]
