"""The layer, under the address sanitizer and above synchronization validation, against the scenarios of `program/`.

The plan is made from marked copies of the shaders, so the results themselves show which draws were swapped.
"""

import hashlib
import pickle
import re
import shutil
from collections import Counter

import pytest

import predraw
from predraw.layer.building import SOURCES, build_layer, environment_for
from predraw.layer.capture_format import write_capture
from predraw.layer.loading import load_plan
from predraw.layer.plan_format import Plan, read_plan, write_plan
from predraw.layer.recording import merge_records
from predraw.layer.records import Records, read_records
from predraw.layer.variants import GuardWord
from tests.layer.program import fallbacks, moments, usages  # noqa: F401
from tests.layer.program.launching import Launcher
from tests.layer.program.pipelines import GUARDED_SALT, LARGE_ONLY, SALTED_ONLY, UNPLANNED
from tests.layer.program.scenario import SCENARIOS
from tests.layer.program.shaders import READERS, module
from tests.support.tools import ROOT

every_scenario = pytest.mark.parametrize("name", SCENARIOS)
# Enough for both turns of a comparison, after the submissions that warm up.
COMPARED_ROUNDS = 5


class Run:
    """One run of the program under a build of the layer. It is kept in `folder`, for other processes to read."""

    def __init__(self, folder):
        self.folder = folder

    def play(self, launcher, layer, mode, plan=None, **options):
        (records := self.folder / "records").mkdir(exist_ok=True)
        variables = environment_for(layer, mode, records, plan, launcher.environment)
        (self.folder / "played").write_bytes(pickle.dumps(launcher.play(variables, **options)))
        return self

    def outcome(self, name):
        """The scenario's verdicts, and what the validation layer said of it."""
        played = pickle.loads((self.folder / "played").read_bytes())
        assert name in played.verdicts, f"the program ended with status {played.status}:\n{played.errors}"
        assert (played.status, played.errors) == (0, "") or name != list(played.verdicts)[-1]
        return played.verdicts[name], played.messages[name]

    def verdicts(self, name):
        verdicts, messages = self.outcome(name)
        assert messages == ""
        assert verdicts
        assert [verdict["is_right"] for verdict in verdicts] == [True] * len(verdicts)
        return verdicts

    def devices(self, name):
        return read_records(self.folder / "records" / name).devices


@pytest.fixture(scope="module")
def launcher(made_once):
    folder = made_once("launcher", lambda folder: (folder / "launcher").write_bytes(pickle.dumps(Launcher(folder))))
    return pickle.loads((folder / "launcher").read_bytes())


@pytest.fixture(scope="module")
def sanitized_run(made_once, launcher, sanitized_layer):
    layer, runtime = sanitized_layer

    def run(mode, plan=None, rounds=1):
        play = lambda folder: Run(folder).play(launcher, layer, mode, plan, rounds=rounds, preload=runtime)  # noqa: E731
        return Run(made_once(f"scenarios-{mode}", play))

    return run


@pytest.fixture(scope="module")
def captured(sanitized_run):
    return sanitized_run("capture")


@pytest.fixture(scope="module")
def plan(made_once, captured):
    return made_once("scenarios-plan", lambda folder: make_bold_plan(captured, folder)) / "plan.bin"


@pytest.fixture(scope="module")
def swapped(sanitized_run, plan):
    return sanitized_run("run", plan)


def make_bold_plan(captured, folder):
    """It has a variant even where `opt` would know better, since the layer must stand aside on its own account."""
    capture = merge_records(Records(True, tuple(device for name in SCENARIOS for device in captured.devices(name))))
    marked = {hashlib.sha256(module(name)).hexdigest(): module(name, "-DMARK=1") for name in READERS}
    treatments = {one.id: one.stages[0].specialization["0"][0] for one in capture.pipelines}
    pipelines = [
        one._replace(extra_set=True, sets=tuple(never_late(layout) for layout in one.sets))
        for one in capture.pipelines
        if one.stages[0].module in marked and treatments[one.id] != UNPLANNED
    ]
    devices = tuple(device._replace(unreviewed=()) for device in capture.devices)
    modules = {one.path_of(stage): marked[stage.module] for one in pipelines for stage in one.stages}
    source, folder = folder / "capture", folder / "plan"
    write_capture(source, capture._replace(devices=devices, pipelines=tuple(pipelines)), modules)
    batch = predraw.optimize_files(source, folder, passes="preamble,tables", jobs=1, cache=False)
    assert batch.errors == ()

    conditions = {LARGE_ONLY: {"min_work": 2}, SALTED_ONLY: {"push_guard": (GuardWord(4, GUARDED_SALT),)}}
    entries = read_plan(folder).pipelines
    contents = {name: (folder / name).read_bytes() for entry in entries for name in entry.files}
    entries = [
        entry._replace(variants=(entry.variants[0]._replace(**conditions.get(treatments[entry.id], {})),))
        for entry in entries
    ]
    write_plan(folder, Plan(tuple(entry._replace(checksum=entry.digest(contents)) for entry in entries)), contents)
    loaded = load_plan(folder)
    assert loaded.warnings == ()
    folder.with_suffix(".bin").write_bytes(loaded.encoded)


def never_late(layout):
    return layout._replace(bindings=tuple(binding._replace(late=False) for binding in layout.bindings))


@every_scenario
def test_a_capture_changes_nothing_and_counts_every_draw(captured, name):
    verdicts = captured.verdicts(name)
    capture = merge_records(Records(True, captured.devices(name)))
    readers = {hashlib.sha256(module(name)).hexdigest() for name in READERS}
    assert sum(one.draws for one in capture.pipelines if one.stages[0].module in readers) == len(verdicts)
    assert not any(verdict["is_marked"] for verdict in verdicts)


@every_scenario
def test_a_draw_is_swapped_and_right_or_the_report_says_why_not(swapped, name):
    verdicts = swapped.verdicts(name)
    reported = Counter()
    for device in swapped.devices(name):
        for totals in device.totals.pipelines.values():
            reported += Counter({None: totals.swapped, **totals.not_swapped})
    if name != "outside_the_plan":
        # The shaders that write the uniforms are not in the plan.
        del reported["not-in-plan"]
    assert reported == Counter(verdict["reason"] for verdict in verdicts)
    assert [verdict["is_marked"] for verdict in verdicts] == [verdict["reason"] is None for verdict in verdicts]


def test_every_reason_has_a_scenario_and_a_row_in_the_manual(swapped):
    reasons = re.findall(r'"([a-z-]+)"', (SOURCES / "reasons.h").read_text())
    assert {verdict["reason"] for name in SCENARIOS for verdict in swapped.outcome(name)[0]} == {None, *reasons}
    assert [reason for reason in reasons if f"`{reason}`" not in (ROOT / "docs/layer.md").read_text()] == []


@every_scenario
def test_both_turns_of_a_comparison_are_right(sanitized_run, plan, name):
    assert sanitized_run("compare", plan, COMPARED_ROUNDS).verdicts(name)


def test_a_comparison_takes_turns_with_one_recording(sanitized_run, plan):
    compared, name = sanitized_run("compare", plan, COMPARED_ROUNDS), "between_submissions_of_one_buffer"
    marks = Counter(verdict["is_marked"] for verdict in compared.verdicts(name))
    assert min(marks[True], marks[False]) > marks.total() / 3
    assert len(compared.devices(name)[0].pairs) > marks.total() / 3


def test_a_capture_has_the_values_that_the_draws_read(captured):
    """Not those that the buffer held when they were recorded, or holds at the end."""
    for name, value in (("after_submission_behind_a_semaphore", 2), ("by_a_shader_in_an_earlier_buffer", 1)):
        capture = merge_records(Records(True, captured.devices(name)))
        assert value in [buffer.words[0] for pipeline in capture.pipelines for buffer in pipeline.buffers]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("before_recording", (0, {})), ("in_a_secondary", (1, {})), ("filled", (0, {"0:0": 1}))],
)
def test_a_capture_counts_the_draws_that_a_preamble_would_be_kept_from(captured, name, expected):
    (pipeline,) = merge_records(Records(True, captured.devices(name))).pipelines
    assert (pipeline.without_prologue, pipeline.unreadable) == expected


@pytest.mark.parametrize("damage", ["truncated", "flipped", "missing"])
def test_the_layer_takes_nothing_from_a_damaged_plan(launcher, sanitized_layer, plan, tmp_path, damage):
    data = plan.read_bytes()
    damaged = {"truncated": data[: len(data) // 2], "flipped": data[:-99] + bytes([data[-99] ^ 1]) + data[-98:]}
    if damage in damaged:
        (tmp_path / "plan").write_bytes(damaged[damage])
    (layer, runtime), name = sanitized_layer, "by_pushing_constants"
    run = Run(tmp_path).play(launcher, layer, "run", tmp_path / "plan", names=[name], preload=runtime)
    assert not any(verdict["is_marked"] for verdict in run.verdicts(name))
    assert run.devices(name)[0].plan_state == ("damaged" if damage in damaged else "unreadable")


def test_the_scenarios_notice_a_layer_without_its_hazard_checks(launcher, plan, tmp_path):
    sources = shutil.copytree(SOURCES, tmp_path / "sources")
    for name, code in (("swapping.cpp", "if (writes.may_have_written("), ("prologue.cpp", "device.barrier(")):
        text = (sources / name).read_text()
        assert code in text
        (sources / name).write_text(text.replace(code, f"if (false) {code}"))
    build_layer(tmp_path, ["-O0"], sources)
    writes = ["updated", "stored_to", "stored_to_by_address", "written_under_another_name"]
    run = Run(tmp_path).play(launcher, tmp_path, "run", plan, names=[*writes, "by_a_copy_in_an_earlier_submission"])
    for name in writes:
        assert [verdict["is_right"] for verdict in run.outcome(name)[0]] == [True, False]
    assert "SYNC-HAZARD" in run.outcome("by_a_copy_in_an_earlier_submission")[1]
