import pytest

from predraw.api.report import compare_statistics
from tests.report.runs import EXAMPLE, run, text


def block(name, before, after, **options):
    return text({name: (before, after)}, **options).split("\n\n")[0].splitlines()


def test_worked_example():
    assert (
        text({"instructions": EXAMPLE})
        == """\
total instructions in shared programs: 500 -> 465 (-7.00%)
instructions in affected programs: 470 -> 435 (-7.45%)
helped: 4
HURT: 1
helped stats (abs) min: 5 max: 15 x̄: 9.00 x̃: 8
helped stats (rel) min: 7.50% max: 15.00% x̄: 10.62% x̃: 10.00%
HURT stats (abs)   min: 1 max: 1 x̄: 1.00 x̃: 1
HURT stats (rel)   min: 1.25% max: 1.25% x̄: 1.25% x̃: 1.25%
95% mean confidence interval for instructions value: -14.40 0.40
95% mean confidence interval for instructions %-change: -15.66% -0.84%
Inconclusive result (value mean confidence interval includes 0).

LOST:   0
GAINED: 0

Geometric mean of the change per shader:
  instructions -7.05%

Most helped in instructions:
  s4 40 -> 34 (-15.00%)
  s0 100 -> 90 (-10.00%)
  s2 50 -> 45 (-10.00%)
  s1 200 -> 185 (-7.50%)

Most hurt in instructions:
  s3 80 -> 81 (+1.25%)
"""
    )


@pytest.mark.parametrize(
    ("name", "before", "after", "verdict"),
    [
        ("instructions", [100] * 4, [90, 91, 92, 90], "Instructions are helped."),
        ("instructions", [100] * 4, [110] * 4, "Instructions are HURT."),
        ("VGPRs", [32] * 4, [16] * 4, "Vgprs are helped."),
        ("threads", [512] * 4, [1024] * 4, "Threads are helped."),
        ("MaxWaves", [16] * 4, [8] * 4, "Maxwaves are HURT."),
        ("SIMD16: Max dispatch width", [32] * 4, [16] * 4, "Simd16: max dispatch width are HURT."),
        (
            "cycles",
            [11, 1000, 1000, 1000],
            [1, 990, 990, 990],
            "Inconclusive result (%-change mean confidence interval includes 0).",
        ),
        (
            "cycles",
            [10000] * 10 + [1] * 10,
            [9000] * 10 + [2] * 10,
            "Inconclusive result (value mean confidence interval and %-change mean confidence interval disagree).",
        ),
    ],
)
def test_verdicts(name, before, after, verdict):
    assert block(name, before, after)[-1] == verdict


def test_the_target_says_where_more_is_better():
    assert block("VOPD", [1], [5], target="amd-rdna3")[2:] == ["helped: 1", "HURT: 0"]


@pytest.mark.parametrize(
    ("before", "after", "totals"),
    [
        (100000, 99999, "100000 -> 99999 (<.01%)"),
        (100000, 100001, "100000 -> 100001 (<.01%)"),
        (10000, 9999, "10000 -> 9999 (-0.01%)"),
        (100, 110, "100 -> 110 (10.00%)"),
        (7, 7, "7 -> 7 (0.00%)"),
        (0, 5, "0 -> 5"),
        (5, 0, "5 -> 0"),
        (2.5, 1.25, "2.50 -> 1.25 (-50.00%)"),
    ],
)
def test_percentages(before, after, totals):
    assert block("cycles", [before], [after])[0] == f"total cycles in shared programs: {totals}"


@pytest.mark.parametrize(
    ("after", "extra"),
    [
        ([9, 9, 10, 10], []),
        ([9, 9, 9, 10], ["helped"] * 2),
        ([11, 11, 11, 10], ["HURT"] * 2),
        ([9, 11, 10, 10], ["helped"] * 2 + ["HURT"] * 2),
        ([9, 9, 9, 9], ["helped"] * 2 + ["95%"] * 2 + ["Cycles"]),
    ],
)
def test_lines_need_enough_shaders(after, extra):
    assert [line.split()[0] for line in block("cycles", [10] * 4, after)[4:]] == extra


def test_the_median_is_truncated_and_a_rise_from_zero_is_no_share():
    assert block("Scratch", [0] * 4, [1, 2, 5, 9])[4:6] == [
        "HURT stats (abs)   min: 1 max: 9 x̄: 4.25 x̃: 3",
        "HURT stats (rel)   min: 0.00% max: 0.00% x̄: 0.00% x̃: 0.00%",
    ]


@pytest.mark.parametrize("name", ["spills", "Fills", "Spilled VGPRs", "SIMD16: Spills"])
def test_spills_and_fills_get_four_lines(name):
    assert len(block(name, *EXAMPLE)) == 4


def test_a_changed_loop_count_leaves_a_shader_out_of_the_rest():
    report = text({"Instructions": ([10, 20], [90, 19]), "Loops": ([1, 1], [0, 1])})
    assert "total Instructions in shared programs: 20 -> 19 (-5.00%)\n" in report
    assert "total Loops in shared programs: 2 -> 1 (-50.00%)\n" in report


def test_only_shared_shaders_are_counted_and_hashes_never():
    before = run({name: {"Instructions": 10, "Hash": 1} for name in ("kept", "removed", "broken")})
    after = run({name: {"Instructions": 9, "Hash": 2} for name in ("kept", "new")}, {"broken": "crashed"})
    report = compare_statistics(before, after).text
    assert report.startswith("total Instructions in shared programs: 10 -> 9 ")
    assert "\n\nLOST:   2\nGAINED: 1\n" in report
    assert "Hash" not in report
