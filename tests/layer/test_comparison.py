"""Judging turns, merging summaries, and the page, on figures whose truth is known."""

import json
import random
import struct

import pytest

from predraw import GuardCount, PipelineReport, Ratio, RunResult
from predraw.layer.comparison import compare_turns
from predraw.layer.records import Pair
from predraw.layer.run_report import unpaid, unproven
from predraw.layer.values import BufferValues, PushSet, PushValues, constant_words, merge_buffers, merge_push
from tests.support.tools import ROOT


def turns(work, count, pipelines, generator=None, prologue=0):
    """On a busy machine, where one draw in five is held up."""

    def disturbed(time):
        return time * generator.uniform(1, 5 if generator.random() < 0.2 else 1.05) if generator else time

    for _ in range(count):
        times = {key: tuple(map(disturbed, pair)) for key, pair in pipelines.items()}
        before, after = (sum(pair[turn] for pair in times.values()) for turn in (0, 1))
        yield Pair(work, (before, after + prologue), times)


def test_kinds_of_work_count_by_their_time_and_not_by_their_number():
    pairs = [*turns("small", 100, {"a": (6, 6)}), *turns("large", 10, {"b": (40, 20)})]
    comparison = compare_turns(pairs, ())
    assert comparison.frame.ratio == pytest.approx((0.8, 0.8, 0.8))
    assert [estimate.nanoseconds for estimate in comparison.pipelines.values()] == [600, 400]


def test_the_interval_holds_the_truth_on_a_busy_machine():
    generator, held = random.Random(0), 0
    for _ in range(100):
        pairs = [*turns("x", 40, {"a": (100, 100)}, generator), *turns("y", 20, {"a": (300, 300)}, generator)]
        ratio = compare_turns(pairs, ()).frame.ratio
        held += ratio.low <= 1 <= ratio.high
    assert held >= 92


def test_a_prologue_is_charged_to_the_pipelines_that_need_it():
    comparison = compare_turns(turns("x", 10, {"a": (100, 90), "b": (100, 90)}, prologue=30), {"a"})
    assert [estimate.ratio.mean for estimate in comparison.pipelines.values()] == pytest.approx([1.2, 0.9])
    assert comparison.frame.ratio.mean == pytest.approx(1.05)


def test_a_small_gain_does_not_show_while_the_cost_of_its_prologue_is_in_doubt():
    generator, pipelines = random.Random(0), {"small": (10, 9), "large": (1000, 900)}
    pairs = [pair for _ in range(60) for pair in turns("x", 1, pipelines, prologue=generator.gauss(-5, 50))]
    estimates = compare_turns(pairs, pipelines).pipelines
    assert (estimates["small"].ratio.is_gain, estimates["large"].ratio.is_gain) == (False, True)


def test_rare_kinds_of_work_are_judged_together_and_too_few_turns_not_at_all():
    pairs = [pair for size in range(1, 9) for pair in turns(str(size), 1, {"a": (10 * size, 5 * size)})]
    assert compare_turns(pairs, ()).frame.ratio.mean == pytest.approx(0.5)
    assert compare_turns(pairs[:5], ()).frame.ratio is None
    assert compare_turns([], ()).frame.ratio is None


def test_an_earlier_run_sharpens_only_the_ratios_of_what_is_still_swapped():
    generator = random.Random(1)
    first = list(turns("x", 40, {"kept": (100, 95), "dropped": (100, 150)}, generator))
    second = list(turns("y", 40, {"kept": (100, 95), "dropped": (100, 100)}, generator))
    alone = compare_turns(second, ())
    both = alone.with_ratios_of(compare_turns(first + second, ()), {"kept"})
    assert (both.frame, both.pipelines["dropped"]) == (alone.frame, alone.pipelines["dropped"])
    (time, wide), (same_time, narrow) = alone.pipelines["kept"], both.pipelines["kept"]
    assert time == same_time
    assert narrow.high - narrow.low < wide.high - wide.low


def test_only_a_shown_gain_pays():
    gain, unclear, loss = Ratio(0.9, 0.8, 0.99), Ratio(0.9, 0.8, 1.01), Ratio(1.2, 1.1, 1.3)
    ratios = {"gain": gain, "unclear": unclear, "loss": loss, "untimed": None}
    reports = [PipelineReport(name, (), 9, 9, ratio=ratio) for name, ratio in ratios.items()]
    assert list(unpaid([*reports, PipelineReport("original", (), 9, 0, ratio=loss)], loss)) == ["unclear", "loss"]
    assert unpaid(reports[:1], unclear) == {}
    assert "the whole frame" in unpaid(reports[:1], loss)["gain"]


@pytest.mark.parametrize(
    ("share", "frame", "is_last", "kept"),
    [
        (0.5, Ratio(0.9, 0.8, 0.95), False, {"gain", "doubt"}),
        (0.5, Ratio(0.9, 0.8, 0.95), True, {"gain"}),
        (0.5, Ratio(1.1, 1.05, 1.2), False, {"gain", "doubt"}),
        (0.5, Ratio(1.1, 1.05, 1.2), True, set()),
        (0.02, Ratio(1.0, 0.9, 1.1), False, set()),
    ],
)
def test_try_keeps_what_is_shown_to_gain_enough_and_gives_doubt_a_second_run(share, frame, is_last, kept):
    ratios = {"gain": Ratio(0.8, 0.7, 0.9), "doubt": Ratio(0.9, 0.8, 1.1), "loss": Ratio(1.1, 0.9, 1.2), "rare": None}
    reports = [PipelineReport(key, (), 9, 9, share=share, ratio=ratio) for key, ratio in ratios.items()]
    assert ratios.keys() - unproven(reports, frame, [*ratios], is_last).keys() == kept


def test_a_word_is_constant_only_if_every_process_saw_the_same():
    first = BufferValues(0, 1, 0, 2, struct.pack("4I", 1, 2, 3, 4), "0010")
    (merged,) = merge_buffers([first, BufferValues(0, 1, 0, 3, struct.pack("3I", 1, 9, 3), "000")])
    assert (merged.samples, list(constant_words(merged))) == (5, [(0, 1)])
    one, two = struct.pack("I", 1), struct.pack("I", 2)
    summaries = [
        PushValues(3, one, "0", (PushSet(one, 3, 30),)),
        PushValues(2, two, "1", (PushSet(two, 1, 35), PushSet(one, 1, 10))),
    ]
    assert merge_push(summaries) == PushValues(5, one, "1", (PushSet(one, 4, 40), PushSet(two, 1, 35)))


def compared_run(device, reason):
    ratio, guard = Ratio(0.5, 0.4, 0.6), GuardCount(1, "push", 8, 6)
    pipelines = (
        PipelineReport("a" * 64, ("compute",), 8, 6, {reason: 2}, ("preamble",), (guard,), 0.8, ratio),
        PipelineReport("b" * 64, ("compute",), 8, share=0.2, ratio=Ratio(1.0, 0.9, 1.1), left_alone="it is cold"),
    )
    return RunResult(0, False, device, pipelines, was_compared=True, ratio=Ratio(0.6, 0.5, 0.7))


def test_a_report_keeps_every_member_of_its_first_format():
    stored = json.loads((ROOT / "tests/formats/run-report-1.json").read_text())
    written = json.loads(compared_run("GPU", "input-written").to_json())
    for old, new in zip(stored.pop("pipelines"), written["pipelines"], strict=True):
        assert old.items() <= new.items()
    assert stored.items() <= written.items()


def test_the_page_shows_time_before_and_after_and_keeps_text_as_text():
    page = compared_run("<script>GPU", "<i>").to_html()
    assert "<script>" not in page
    assert "<i>" not in page
    for text in ('"before" style="width:100.0%', '"helped" style="width:50.0%', "-40.0%", "held in 6 of 8", "is cold"):
        assert text in page
