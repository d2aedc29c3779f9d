import pytest

from predraw.api.report import Regression, compare_statistics
from predraw.report.judgement import Harm, find_harm
from predraw.support.errors import PredrawError
from predraw.targets import load_target, target_names
from tests.report.runs import pair, run, save
from tests.support.tools import predraw


def hurt(columns, target="apple-m1", **options):
    report = compare_statistics(*pair(columns, target), gate=True, **options)
    return [regression.shader for regression in report.regressions]


@pytest.mark.parametrize(
    ("before", "after", "tolerance", "is_hurt"),
    [
        (100, 100, 0, False),
        (100, 99, 0, False),
        (100, 101, 0, True),
        (100, 101, 1, False),
        (100, 102, 1, True),
        (10000, 10057, 0.57, False),
        (10000, 10058, 0.57, True),
        (0, 1, 1000, True),
    ],
)
def test_tolerance(before, after, tolerance, is_hurt):
    assert bool(find_harm({"cost": before}, {"cost": after}, ["cost"], tolerance=tolerance)) == is_hurt


def test_harm_names_the_statistic_and_knows_its_direction():
    before, after = {"cost": 10, "waves": 16, "size": 1, "gone": 0}, {"cost": 9, "waves": 8, "size": 2}
    assert find_harm(before, after, ["cost", "waves", "gone", "never"], more_is_better=["waves"]) == [
        Harm("waves", "waves 16 -> 8 (-50.00%)"),
        Harm("gone", "gone is no longer reported"),
    ]


def test_a_lost_width_hurts_whatever_the_tolerance():
    narrow = {"Instructions": 9, "SIMD16: Instructions": 10}
    wide = {**narrow, "SIMD32: Instructions": 20}
    assert find_harm(wide, narrow, [], tolerance=99) == [Harm(None, "lost SIMD32")]
    assert find_harm(narrow, wide, []) == []
    for name in ("SIMD width", "Max dispatch width"):
        assert find_harm({name: 32}, {name: 16}, []) == [Harm(None, "lost SIMD32")]
        assert find_harm({**wide, name: 32}, {**narrow, name: 16}, []) == [Harm(None, "lost SIMD32")]
        assert find_harm({name: 16}, {name: 32}, []) == []
    assert find_harm({"Binning VS: Instruction Count": 5}, {}, []) == []


@pytest.mark.parametrize("name", [name for name in target_names() if name != "generic"])
def test_every_target_gates_its_cost_and_spills_only(name):
    known = load_target(name).statistics
    columns = [known.cost, *known.spills, known.size, *known.registers]
    # Shader i gets worse in statistic i alone.
    changes = {column: ([8] * len(columns), [8 + (column == other) for other in columns]) for column in columns}
    assert hurt(changes, name) == [f"s{index}" for index in range(1 + len(known.spills))]


def test_a_gain_in_total_does_not_hide_a_hurt_shader_and_the_worst_comes_first():
    assert hurt({"Instructions": ([1000, 100, 100], [10, 101, 150])}) == ["s2", "s1"]


def test_unrolling_is_judged_and_noted():
    report = compare_statistics(*pair({"Instructions": ([10], [40]), "Loops": ([1], [0])}))
    assert report.regressions == (Regression("s0", ("Instructions 10 -> 40 (+300.00%)", "its loop count changed")),)


def test_only_a_shader_that_stopped_compiling_is_hurt_among_the_unshared():
    one = {"Instructions": 1}
    before = run({"kept": one, "broken": one, "removed": one}, {"rays": "unsupported", "mended": "crashed"})
    after = run({"kept": one, "mended": one, "new": one}, {"broken": "timed out", "rays": "unsupported"})
    report = compare_statistics(before, after, gate=True, tolerance=50)
    assert report.regressions == (Regression("broken", ("stopped compiling: timed out",)),)
    assert report.warnings == (
        "1 shader not judged, being only in the first file: removed",
        "1 shader not judged, having compiled in neither: rays",
    )


@pytest.mark.parametrize("target", ["device", "generic", "amd-rdna2"])
def test_the_gate_refuses_to_pass_without_a_cost(target):
    columns = {"cycles": ([10], [20])}
    with pytest.raises(PredrawError, match=r"cost statistic.*--statistic 'cycles'"):
        hurt(columns, target)
    assert hurt(columns, target, statistics=["cycles"]) == ["s0"]
    assert "Not judged" in compare_statistics(*pair(columns, target), format="markdown").text


def test_spills_are_recognized_without_a_target():
    assert hurt({"cycles": ([9, 9], [9, 9]), "scratch": ([0, 0], [0, 64])}, "device", statistics=["cycles"]) == ["s1"]


def test_a_users_target_file_names_the_cost(tmp_path):
    target = tmp_path / "mine.toml"
    target.write_text('format = 1\n[statistics]\ncost = "Ticks"\nspills = ["Stack"]\n')
    files = save(tmp_path, *pair({"Ticks": ([5, 5, 5], [6, 5, 5]), "Stack": ([0, 0, 0], [0, 0, 4])}, "mine"))
    done = predraw("report", *files, "--fail-on-hurt", "--target", target)
    assert done.returncode == 1
    assert done.stderr == "s0: Ticks 5 -> 6 (+20.00%)\ns2: Stack 0 -> 4 (+inf%)\n2 shaders hurt.\n"


@pytest.mark.parametrize(
    ("flags", "status"),
    [([], 0), (["--fail-on-hurt"], 1), (["--fail-on-hurt", "--tolerance", "2%"], 0)],
)
def test_exit_status_and_the_report_is_printed_either_way(tmp_path, flags, status):
    done = predraw("report", *save(tmp_path, *pair({"Instructions": ([100], [102])})), *flags)
    assert done.returncode == status
    assert done.stdout.startswith("total Instructions in shared programs: 100 -> 102 (2.00%)\n")
