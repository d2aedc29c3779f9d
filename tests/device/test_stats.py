import json
import os
import pty
import random
import subprocess
import sys
from pathlib import Path

import pytest

from predraw import PredrawError
from predraw.api.stats import stats
from predraw.device.compiler import Compiler
from predraw.device.drivers.mesa import Mesa, find_mesa
from predraw.report.statistics_file import read_statistics
from predraw.targets import load_target, target_names
from tests.support.drivers import ONE_TARGET_PER_VENDOR, empty_cache
from tests.support.tools import ROOT, SAMPLES, assemble, disassemble, glsl, glsl_file, predraw

SPECIALIZED = """#version 450
layout(local_size_x_id = 7) in;
layout(constant_id = 0) const int ROUNDS = 1;
layout(constant_id = 1) const bool ON = true;
layout(constant_id = 2) const float SCALE = 2.0;
layout(binding = 0) buffer B { float x[]; };
void main() {
    float v = x[gl_GlobalInvocationID.x];
    for (int i = 0; i < ROUNDS; i++) v = sin(v) * SCALE;
    if (ON) x[gl_GlobalInvocationID.x] = v;
}"""


def compute(body, declarations=""):
    return glsl(
        f"#version 450\n{declarations}\nlayout(binding = 0) buffer B {{ float x[]; }};\nvoid main() {{ {body} }}"
    )


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PREDRAW_CACHE_DIR", empty_cache(tmp_path / "cache")["PREDRAW_CACHE_DIR"])


@pytest.fixture
def shaders(tmp_path):
    for name in ("big_table.comp", "dither.frag", "transform.vert"):
        (path := tmp_path / "in" / name[-4:] / f"{name}.spv").parent.mkdir(parents=True)
        path.write_bytes(glsl_file(SAMPLES / name))
    return tmp_path / "in"


@pytest.fixture
def compiler():
    with Compiler(jobs=1) as compiler:
        yield compiler


def test_every_target_compiles_three_stages_and_reports_what_its_file_names(shaders, tmp_path):
    done = predraw("stats", shaders, "--target", "all", "-o", tmp_path / "out")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    for name in target_names()[1:]:
        written, names = read_statistics(tmp_path / "out" / f"{name}.json"), load_target(name).statistics
        assert (written.target, written.failed) == (name, {})
        assert list(written.shaders) == ["comp/big_table.comp.spv", "frag/dither.frag.spv", "vert/transform.vert.spv"]
        named = {names.cost, names.latency, names.size, names.loops, *names.registers, *names.spills, *names.watch}
        named |= {*names.occupancy, *names.more_is_better, *names.hashes}
        for statistics in written.shaders.values():
            assert named - {""} <= set(statistics), name
            assert statistics[names.cost] > 0


def test_further_executables_are_prefixed_and_intels_width_shows(shaders):
    intel, adreno = stats(shaders, target=["intel-xe", "adreno-660"])
    fragment = intel.shaders["frag/dither.frag.spv"]
    assert (fragment["SIMD width"], fragment["SIMD16: Instructions"] > 0) == (8, True)
    assert intel.shaders["comp/big_table.comp.spv"]["SIMD width"] in (8, 16, 32)
    assert adreno.shaders["vert/transform.vert.spv"]["Binning VS: Instruction Count"] > 0


@pytest.mark.parametrize("name", ONE_TARGET_PER_VENDOR)
def test_more_work_costs_more_and_a_large_indexed_array_takes_scratch(compiler, name):
    target, start = load_target(name), "uint i = gl_GlobalInvocationID.x;"
    modules = {
        "light": compute(f"{start} x[i] = sin(x[i]);"),
        "heavy": compute(start + "x[i] = sin(x[i]) * x[i] + 1;" * 20),
        "array": compute(f"{start} float a[2048]; for (int j = 0; j < x.length(); j++) a[j] = x[j]; x[0] = a[i];"),
    }
    light, heavy, array = (outcome.statistics for outcome in compiler.compile(modules, target).values())
    assert light[target.statistics.cost] < heavy[target.statistics.cost]
    assert (
        sum(light[key] for key in target.statistics.spills) == 0 < sum(array[key] for key in target.statistics.spills)
    )


def test_the_table_labels_its_columns_and_stacks_the_labels_on_a_terminal(shaders):
    title, labels, *rows = predraw("stats", shaders, "--target", "apple-m1").stdout.splitlines()
    assert title.startswith("apple-m1 (Honeykrisp Mesa ")
    assert all(label in labels for label in ("Instructions", "GPRs", "Spills", "Scratch"))
    [result] = stats(shaders, target="apple-m1")
    expected = [[name, *(str(values[key]) for key in result.headline)] for name, values in result.shaders.items()]
    assert [row.split() for row in rows] == expected

    screen, terminal = pty.openpty()
    predraw("stats", shaders, "--target", "apple-m1", capture_output=False, stdout=terminal, stderr=subprocess.DEVNULL)
    assert os.read(screen, 1 << 16).splitlines()[1].split() == [b"Preamble"]
    os.close(screen)
    os.close(terminal)


def test_results_are_the_same_for_any_jobs_and_from_the_cache(shaders):
    flags = (["--no-cache", "--jobs", "1"], ["--jobs", "3"], [])
    texts = {predraw("stats", shaders, "--target", "amd-rdna2", "-o", "-", *each).stdout for each in flags}
    assert [len(json.loads(text)["shaders"]) for text in texts] == [3]


def test_the_cache_is_by_content_and_gpu_and_survives_damage(compiler, tmp_path):
    module, amd = compute("x[0] = 1;"), load_target("amd-rdna2")
    first = compiler.compile({"a": module}, amd)["a"]
    assert first.driver_seconds > 0
    assert compiler.compile({"b": module}, amd)["b"] == first._replace(driver_seconds=0)
    assert compiler.compile({"a": module}, load_target("amd-vega"))["a"].driver_seconds > 0
    for entry in (tmp_path / "cache" / "statistics").glob("*/*"):
        entry.write_text('{"statistics": [')
    again = compiler.compile({"a": module}, amd)["a"]
    assert (again.statistics, again.driver_seconds > 0) == (first.statistics, True)


def test_a_users_debugging_switches_do_not_reach_the_driver(shaders, monkeypatch):
    plain = stats(shaders, target="amd-rdna2", cache=False)
    monkeypatch.setenv("RADV_PERFTEST", "cswave32,pswave32")
    assert stats(shaders, target="amd-rdna2", cache=False) == plain


def test_specialization_by_id_and_name(tmp_path):
    (path := tmp_path / "s.spv").write_bytes(glsl(SPECIALIZED))

    def run(*constants):
        return predraw("stats", path, "--target", "apple-m1", "-o", "-", *(f"--spec={each}" for each in constants))

    def cost(*constants):
        return json.loads(run(*constants).stdout)["shaders"]["s.spv"]["Instructions"]

    assert cost("ON=false") < cost("SCALE=1") < cost() < cost("0=8") == cost("ROUNDS=0x8")
    assert "workgroup of 4096x1x1 is past" in run("7=4096").stderr
    assert run("ROUND=2").stderr == "warning: no shader has the specialization constant ROUND\n"
    for constant in ("ROUNDS=1.5", "ROUNDS=4294967296", "ON=2", "SCALE=1e99", "ROUNDS", "=1"):
        done = run(constant)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert constant.partition("=")[0] in done.stderr


def test_what_a_gpu_lacks_is_listed_with_the_reason_and_the_batch_goes_on(compiler):
    rays = "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}"
    modules = {
        "double": compute("x[0] = float(double(x[1]) * 0.1lf);"),
        "rays": glsl(rays, "rgen", environment="vulkan1.2"),
        "set": compute("x[0] = y;", "layout(set = 20, binding = 0) uniform U { float y; };"),
        "push": compute("x[0] = y[99].x;", "layout(push_constant) uniform P { vec4 y[100]; };"),
        "shared": compute("y[int(x[0])] = 1; barrier(); x[1] = y[2];", "shared float y[100000];"),
        "fine": compute("x[0] = 1;"),
    }
    outcomes = compiler.compile(modules, load_target("apple-m1"))
    assert {name: outcome.failure for name, outcome in outcomes.items()} == {
        "double": "the capability Float64 needs shaderFloat64, which this GPU lacks",
        "rays": "ray generation shaders are not supported",
        "set": "it uses set 20, and Apple M1 (G13G A0) has 8 sets",
        "push": "it needs 1600 bytes of push constants, and Apple M1 (G13G A0) has 256",
        "shared": "it needs 400000 bytes of shared memory, and this GPU has 32768",
        "fine": None,
    }
    assert not any(outcome.bad_input for outcome in outcomes.values())


def test_a_refusal_carries_the_drivers_own_reason(compiler):
    text = disassemble(compute("x[0] = sin(x[1]);")).replace("OpMemoryModel Logical", "OpMemoryModel Physical32")
    failure = compiler.compile({"a": assemble(text)}, load_target("nvidia-ampere"))["a"].failure
    assert failure.startswith("vkCreateComputePipelines failed with VK_ERROR_UNKNOWN: ")
    assert "Physical32 only supported for kernels" in failure


def test_a_timeout_is_a_failure_that_is_not_cached(tmp_path):
    (path := tmp_path / "slow.spv").write_bytes(compute("x[int(x[0])] = sin(x[1]);" * 200))
    assert stats(path, target="intel-xe", timeout=0.001)[0].failed == {
        "slow.spv": "the driver took more than 0.001 seconds"
    }
    assert stats(path, target="intel-xe")[0].failed == {}


def test_bad_files_are_named_and_the_rest_are_written(shaders, tmp_path):
    (shaders / "empty.spv").touch()
    (shaders / "cut.spv").write_bytes(compute("x[0] = 1;")[:-8])
    done = predraw("stats", shaders, tmp_path / "absent.spv", "--target", "amd-vega", "-o", tmp_path / "out.json")
    assert done.returncode == 2
    paths = [shaders / "cut.spv", shaders / "empty.spv", tmp_path / "absent.spv"]
    assert [line.split(": ")[:2] for line in done.stderr.splitlines()] == [["error", str(path)] for path in paths]
    written = read_statistics(tmp_path / "out.json")
    assert (list(written.failed), len(written.shaders)) == (["absent.spv", "cut.spv", "empty.spv"], 3)


def test_each_corrupted_module_gets_an_outcome():
    module, chance = glsl(SPECIALIZED), random.Random(1)
    modules = {}
    for index in range(60):
        at = chance.randrange(20, len(module), 4)
        modules[str(index)] = module[:at] + chance.randrange(40).to_bytes(2, "little") + module[at + 2 :]
    with Compiler(jobs=1, time_limit=30) as compiler:
        outcomes = compiler.compile({**modules, "whole": module}, load_target("amd-rdna2"))
    assert all(bool(outcome.statistics) != bool(outcome.failure) for outcome in outcomes.values())
    assert any(outcome.failure for outcome in outcomes.values())
    assert outcomes["whole"].failure is None


def test_a_users_target_picks_another_chip_and_is_told_of_a_misspelled_statistic(shaders, tmp_path):
    deck, rdna2 = stats(shaders, target=[ROOT / "tests/formats/target-1.toml", "amd-rdna2"])
    assert (deck.target, deck.headline[0], deck.failed, deck.warnings) == ("target-1", "Latency", {}, ())
    assert deck.shaders != rdna2.shaders
    (path := tmp_path / "mine.toml").write_text('format = 1\nextends = "amd-rdna2"\nstatistics.cost = "latency"')
    assert stats(shaders, target=path)[0].warnings == (
        "mine: it names the statistic 'latency', which its driver did not report",
    )


def test_several_targets_get_a_file_each(shaders, tmp_path):
    stats(shaders, target=["amd-vega", "apple-m1", "amd-vega"], output=tmp_path / "out" / "before.json")
    assert sorted(os.listdir(tmp_path / "out")) == ["before.amd-vega.json", "before.apple-m1.json"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "generic"}, "generic: this target has no driver"),
        ({"target": "rdna"}, "unknown target 'rdna'"),
        ({"target": "all", "output": "-"}, "standard output takes one target"),
        ({"target": "all", "jobs": 0}, "at least 1"),
        ({"target": "all", "timeout": float("nan")}, "more than 0 seconds"),
    ],
)
def test_bad_usage(shaders, options, cause):
    with pytest.raises(PredrawError, match=cause):
        stats(shaders, **options)


def test_an_input_is_never_overwritten(shaders):
    path = shaders / "frag" / "dither.frag.spv"
    with pytest.raises(PredrawError, match="is an input"):
        stats(shaders, target="apple-m1", output=path)


def test_device_means_a_gpu_and_never_the_cpu(shaders):
    lavapipe = Mesa(Path("/usr")).launch("lvp").environment
    done = predraw("stats", shaders, "--target", "device", env=lavapipe)
    assert (done.returncode, done.stderr) == (2, "error: device: this machine has no GPU with a Vulkan driver\n")


@pytest.fixture
def native_python(tmp_path, monkeypatch):
    """Make plain workers able to load Debian's Mesa, as on a machine that it was built for."""
    loader, _, libraries = find_mesa().private_loader()
    (python := tmp_path / "python").write_text(
        f"#!{loader} {sys.executable}\nimport sys\ndel sys.argv[:2]\nexec(sys.argv[0])\n"
    )
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    return libraries


def test_device_compiles_for_whatever_gpu_a_plain_process_sees(shaders, native_python, monkeypatch):
    environment = find_mesa().launch("radeon", environment={"AMDGPU_GPU_ID": "navi21"}).environment
    for name, value in {**environment, "LD_LIBRARY_PATH": native_python}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("LD_PRELOAD", "libamdgpu_noop_drm_shim.so")
    [rdna2] = stats(shaders, target="device")
    monkeypatch.setenv("AMDGPU_GPU_ID", "vega10")
    [vega] = stats(shaders, target="device")
    assert (rdna2.target, rdna2.headline[0], len(rdna2.shaders)) == ("device", "Inverse Throughput", 3)
    assert ("NAVI21" in rdna2.driver, "VEGA10" in vega.driver) == (True, True)
    assert rdna2.shaders != vega.shaders


def test_a_users_own_mesa_runs_without_the_private_loader(shaders, tmp_path, request):
    (installed,) = stats(shaders, target="apple-m1", mesa=find_mesa().prefix)
    request.getfixturevalue("native_python")
    (own := tmp_path / "own" / "prefix").mkdir(parents=True)
    for part in ("lib", "share"):
        (own / part).symlink_to(find_mesa().prefix / part)
    assert find_mesa(own).version is None
    (result,) = stats(shaders, target="apple-m1", mesa=own, cache=False)
    assert (result.driver, result.shaders) == (installed.driver, installed.shaders)
