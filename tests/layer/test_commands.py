"""`capture`, `run` and `try`, on a real Vulkan program and the real layer."""

import json
import os
import pickle
import re
import shutil
import signal
import struct
import subprocess
import sys

import pytest

import predraw
from predraw.device.drivers.mesa import Mesa
from predraw.layer.capture_format import read_capture
from predraw.layer.defaults import read_defaults
from predraw.layer.plan_format import read_plan
from predraw.layer.values import constant_words
from predraw.verifier.job import Dispatch, Job, ShaderStage
from tests.layer.captures import HOT, PLAIN, compute
from tests.support.drivers import require_drivers
from tests.support.tools import ROOT, glsl
from tests.support.tools import predraw as command
from tests.support.validation import validation_environment

ROUNDS = 30
# Nothing that a preamble does for one workgroup can earn its dispatch and its barriers.
TINY = "void main() { values[gl_GlobalInvocationID.x] = u.seed * u.seed + p.frame + gl_GlobalInvocationID.x; }"


@pytest.fixture(scope="module")
def shaders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shaders")
    for name, body in (("hot", HOT), ("plain", PLAIN), ("tiny", TINY)):
        (folder / f"{name}.spv").write_bytes(compute(body))
    return folder


@pytest.fixture(scope="module")
def program(shaders):
    launch = Mesa(require_drivers(), "installed").launch("lvp")
    variables = [f"VK_DRIVER_FILES={launch.environment['VK_DRIVER_FILES']}", "LP_NUM_THREADS=0", "GALLIVM_PERF=nopt"]
    words = [
        "env",
        f"--chdir={ROOT}",
        *variables,
        *launch.loader,
        sys.executable,
        "-m",
        "tests.layer.dispatching",
        shaders,
    ]
    return lambda rounds=ROUNDS, *ending: [*map(str, (*words, rounds, *ending))]


@pytest.fixture(scope="module")
def expected(program):
    return subprocess.run(program(), capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def capture(program, expected, tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    done = command("capture", "-o", folder, "--", *program(ROUNDS, 3))
    assert (done.returncode, done.stdout) == (3, expected)
    assert f"Captured 3 pipelines and {3 * ROUNDS} draws" in done.stderr
    return folder


@pytest.fixture(scope="module")
def forced(capture, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan")
    assert predraw.optimize_files(capture, folder, passes="preamble", jobs=1).errors == ()
    return folder


def test_a_capture_has_the_counts_the_values_and_the_specialization(capture):
    hot = read_capture(capture).pipelines[0]
    assert (hot.draws, hot.workgroups) == (ROUNDS, 128 * ROUNDS)
    assert read_capture(capture).shares()[hot.name] > 0.5
    assert dict(constant_words(hot.buffers[0])) == {4: 3, 8: 100, 12: 0}
    assert dict(constant_words(hot.push))[4] == 7
    assert hot.stages[0].specialization == {"0": struct.pack("I", 11)}
    assert read_defaults((capture / hot.path_of(hot.stages[0])).read_bytes()) == ((0, 11),)


def test_run_swaps_and_the_output_stays(forced, program, expected, tmp_path):
    done = command("run", forced, "--report", tmp_path / "report.json", "--", *program())
    assert (done.returncode, done.stdout) == (0, expected)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["format"], "ratio" in report) == (1, False)
    assert "llvmpipe" in report["device"]
    assert sorted((one["draws"], one["swapped"]) for one in report["pipelines"]) == [
        (ROUNDS, swapped) for swapped in (0, ROUNDS, ROUNDS)
    ]
    assert f"not {ROUNDS} left-alone" in done.stderr


def test_compare_marks_what_did_not_pay_and_later_runs_skip_it(forced, program, expected, tmp_path, capfd):
    plan = shutil.copytree(forced, tmp_path / "plan")
    result = predraw.run(plan, program(), compare=True, report=[tmp_path / "report.json", tmp_path / "report.html"])
    assert (result.status, result.warnings, capfd.readouterr().out) == (0, (), expected)
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["ratio"]["low"] <= report["ratio"]["mean"] <= report["ratio"]["high"]
    assert sum(pipeline["share"] for pipeline in report["pipelines"]) == pytest.approx(1)
    assert all(pipeline["id"][:12] in (tmp_path / "report.html").read_text() for pipeline in report["pipelines"])
    # Which of them gain is up to the machine.
    losers = {one["id"] for one in report["pipelines"] if one["swapped"] and one["ratio"]["high"] >= 1}
    assert losers <= set(result.marked) == {one.id for one in read_plan(plan).pipelines if one.skipped}
    for pipeline in predraw.run(plan, program(2)).pipelines:
        assert (pipeline.not_swapped == {"did-not-pay": 2}) == (pipeline.id in result.marked)


def test_a_plan_for_another_device_changes_nothing(capture, program, expected, tmp_path):
    index = shutil.copytree(capture, tmp_path / "capture") / "predraw-capture.json"
    device = read_capture(capture).devices[0].id
    index.write_text(index.read_text().replace(device, "0" * len(device)))
    predraw.optimize_files(index.parent, tmp_path / "plan", passes="preamble", jobs=1)
    done = command("run", tmp_path / "plan", "--", *program())
    assert (done.returncode, done.stdout) == (0, expected)
    assert "was made for another device" in done.stderr
    assert "Swapped 0 of" in done.stderr


def test_a_stale_plan_changes_nothing(forced, program, shaders, tmp_path):
    (tmp_path / "hot.spv").write_bytes(compute(HOT.replace(">> 7", ">> 9")))
    words = [str(tmp_path) if word == str(shaders) else word for word in program(2)]
    done = command("run", forced, "--", *words)
    assert (done.returncode, done.stdout) == (0, subprocess.run(words, capture_output=True, text=True).stdout)
    assert "has none of the pipelines that the program drew with" in done.stderr


def test_a_damaged_plan_is_a_warning_and_changes_nothing(forced, program, expected, tmp_path):
    plan = shutil.copytree(forced, tmp_path / "plan")
    first, second = read_plan(plan).active
    (plan / first.variants[0].path_of("compute")).write_bytes(
        (plan / second.variants[0].path_of("compute")).read_bytes()
    )
    done = command("run", plan, "--", *program())
    assert (done.returncode, done.stdout) == (0, expected)
    assert f"warning: {plan / first.name}: damaged" in done.stderr
    assert f"Swapped {ROUNDS} of" in done.stderr


def test_another_launcher_needs_only_the_variables(program, tmp_path):
    """As in the manual."""
    script = 'env | grep -E "^(VK_INSTANCE_LAYERS|VK_(ADD_)?LAYER_PATH|PREDRAW_LAYER_)"; echo; read -r _'
    words = [sys.executable, "-m", "predraw", "capture", "-o", tmp_path, "--", "sh", "-c", script]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as waiting:
        variables = dict(line.rstrip().split("=", 1) for line in iter(waiting.stdout.readline, "\n"))
        subprocess.run(program(2), env=os.environ | variables, check=True, capture_output=True)
        waiting.communicate("\n")
    assert [pipeline.draws for pipeline in read_capture(tmp_path).pipelines] == [2, 2, 2]


def test_vkcube_gets_no_message_from_validation_in_any_mode(tmp_path):
    variables, log = validation_environment(tmp_path / "validation")
    mesa = Mesa(require_drivers(), "installed")
    loader, flag, libraries = mesa.private_loader()
    variables |= {"VK_DRIVER_FILES": mesa.launch("lvp").environment["VK_DRIVER_FILES"], "MESA_VK_WSI_DEBUG": "sw"}
    cube = [loader, flag, f"{variables.pop('LD_LIBRARY_PATH')}:{libraries}", shutil.which("vkcube"), "--c", "30"]
    cube = ["xvfb-run", "--auto-servernum", *cube, "--width", "64", "--height", "64"]

    def messages(*words):
        log.unlink(missing_ok=True)
        subprocess.run([*words, *cube], env=os.environ | variables, cwd=tmp_path, check=True, capture_output=True)
        return set(re.findall(r"\[ (\S+) \]", log.read_text()))

    own, ours = messages(), (sys.executable, "-m", "predraw")
    assert messages(*ours, "capture", "-o", "capture", "--") <= own
    predraw.optimize_files(tmp_path / "capture", tmp_path / "plan", passes="preamble,promote", jobs=1)
    assert messages(*ours, "run", "plan", "--report", "run.json", "--") <= own
    (pipeline,) = json.loads((tmp_path / "run.json").read_text())["pipelines"]
    assert (pipeline["draws"], pipeline["swapped"]) == (30, 30)
    assert messages(*ours, "run", "plan", "--compare", "--report", "run.json", "--") <= own
    assert json.loads((tmp_path / "run.json").read_text())["ratio"]["mean"] > 0


def test_try_keeps_only_what_it_measured_to_gain(program, expected, tmp_path):
    done = command("try", "--", *program(), cwd=tmp_path)
    assert (done.returncode, set(done.stdout.splitlines(True))) == (0, {expected})
    assert "Time by pipeline:" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("Next: predraw ")
    report = json.loads((tmp_path / "predraw-try/report.json").read_text())
    ratios = {pipeline["id"]: pipeline["ratio"] for pipeline in report["pipelines"]}
    kept = read_plan(tmp_path / "predraw-try/plan").active
    assert all(ratios[pipeline.id]["high"] < 1 for pipeline in kept)
    assert ("Nothing here pays" in done.stderr) == (not kept)


def test_try_drops_what_ran_too_briefly_to_be_timed(program, tmp_path):
    done = command("try", "-o", tmp_path, "--passes", "preamble", "--", *program(3))
    assert [one.skipped for one in read_plan(tmp_path / "plan").pipelines if one.variants] == [
        "swapped too rarely to be timed"
    ] * 2
    assert "warning: too few turns" in done.stderr
    assert "too short to tell what pays" in done.stderr


def test_try_keeps_nothing_if_the_program_fails_only_with_the_variants(program, tmp_path):
    script = f'{subprocess.list2cmdline(program())}; test "$PREDRAW_LAYER_MODE" = capture'
    result = predraw.try_program(["sh", "-c", script], tmp_path, passes="preamble")
    assert (result.run.status, result.kept, read_plan(result.plan).active) == (1, (), [])
    assert "status 1 when compared, and 0 before; no variant is kept" in " ".join(result.run.warnings)


def test_a_crash_leaves_a_capture_of_every_process(program, tmp_path):
    script = f"{subprocess.list2cmdline(program(2))}; exec {subprocess.list2cmdline(program(1, 'crash'))}"
    result = predraw.capture(["sh", "-c", script], tmp_path)
    assert (result.status, len(result.pipelines)) == (128 + signal.SIGKILL, 3)
    assert max(pipeline.draws for pipeline in result.pipelines) == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_and_the_capture_is_written(program, tmp_path, number):
    words = [sys.executable, "-m", "predraw", "try", "-o", tmp_path, "--", *program(2, "wait")]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert b"Stopped after the capture" in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number
    assert read_capture(tmp_path / "capture").pipelines


def test_input_and_output_pass_through_whatever_the_command_is(forced):
    script = 'cat; printf "%s" "$1" >&2; exit 7'
    done = command("run", forced, "--", "sh", "-c", script, "sh", "@--help", input=b"\xff\0", text=False)
    assert (done.returncode, done.stdout) == (7, b"\xff\0")
    assert done.stderr.startswith(b"@--helpwarning: nothing was swapped: sh never loaded the layer")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["capture", "-o", "out", "--", "true"], 2, "nothing was captured: true never loaded the layer"),
        (["try", "--", "sh", "-c", "exit 7"], 7, "sh ended with status 7, and never loaded"),
        (["capture", "-o", "out", "--", "./absent"], 2, "./absent: command not found"),
        (["capture", "-o", "/dev/null/out", "--", "echo"], 2, "/dev/null: is not a folder that can be written to"),
        (["run", "absent", "--", "echo"], 2, "absent: No such file or directory"),
        (["run", ".", "--", "echo"], 2, "not a plan"),
        (["run", ".", "--report", "report.txt", "--", "echo"], 2, "ends in .json or .html"),
        (["try", "--target", "absent", "--", "echo"], 2, "unknown target"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(tmp_path, arguments, status, message):
    done = command(arguments[0], "--quiet", *arguments[1:], cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (status, "", 1)
    assert message in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_systems_lavapipe_survives_a_capture_of_constants_that_are_pushed_to_all_stages(tmp_path):
    kernel = "layout(push_constant) uniform P { uint n; }; shared uint s; void main() { s = n; }"
    job = Job((ShaderStage(glsl(f"#version 450\n{kernel}"), "main", "compute"),), Dispatch((1, 1, 1)), {}, bytes(4), {})
    (path := tmp_path / "jobs").write_bytes(pickle.dumps((2, [job])))
    play = [sys.executable, ROOT / "benchmarks/gpu_layer.py", "play", path, tmp_path / "sums", "--device", "llvmpipe"]
    result = predraw.capture(play, tmp_path / "capture")
    assert (result.status, [pipeline.draws for pipeline in result.pipelines]) == (0, [2])
