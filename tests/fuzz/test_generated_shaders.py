"""A short run of the generator. `python tools/fuzz.py` goes on for as long as one likes."""

import subprocess
import sys

import predraw
from predraw.passes.order import PASS_NAMES
from predraw.support.worker import Worker
from predraw.verifier.run.launch import device_launch
from predraw.verifier.session import Verifier
from tests.support.normalizing import normalized
from tests.support.tools import ROOT
from tools.fuzzing.front_end import choose_build, compile_shader
from tools.fuzzing.pair_trial import run_pair_trial
from tools.fuzzing.shaders import generate
from tools.fuzzing.trial import run_trial


def test_a_seed_decides_its_shader():
    assert generate(7) == generate(7)
    assert len({generate(seed).text for seed in range(20)}) == 20
    assert {generate(seed).stage for seed in range(40)} == {"comp", "vert", "frag"}


def test_normalizing_keeps_the_results():
    with Verifier() as verifier:
        for seed in range(4):
            spirv = compile_shader(generate(seed, "comp"), choose_build(seed))
            verdict = verifier.verify(spirv, normalized(spirv), input_sets=2, groups=(2, 1, 1))
            assert verdict.outcome == "equal", (seed, verdict.reason)


def test_optimizing_keeps_the_results(tmp_path):
    command = [sys.executable, ROOT / "tools" / "fuzz.py", "--count", "8", "--failures", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "8 shaders: equal" in done.stdout
    assert all(name in done.stdout.splitlines()[-1] for name in PASS_NAMES), done.stdout


def test_a_miscompile_is_caught_and_saved(tmp_path, monkeypatch):
    seed = next(seed for seed in range(20) if generate(seed).stage == "comp")
    source, optimize = generate(seed), predraw.optimize
    wrong = compile_shader(source._replace(text=source.text.replace("* 31u", "* 33u")), choose_build(seed))
    monkeypatch.setattr(predraw, "optimize", lambda _, **options: optimize(wrong, **options))
    with Verifier() as verifier:
        trial = run_trial(seed, verifier)
    assert trial.outcome == "failed"
    assert "binding 1" in trial.reason
    trial.save(tmp_path)
    assert f"--seed {seed} --count 1" in (tmp_path / "README.txt").read_text()
    assert (tmp_path / "optimized.spv").read_bytes() == trial.optimized.spirv


def test_explaining_what_storage_would_save_does_not_change_the_output():
    spirv = compile_shader(generate(900413), choose_build(900413))
    options = {"passes": PASS_NAMES, "allow": ["subgroups", "full-subgroups"], "target": "amd-rdna3", "prefer": "size"}
    plain, explained = (predraw.optimize(spirv, explain=explain, **options) for explain in (False, True))
    assert "fetches" in plain.passes["shader.spv"]
    assert explained.spirv == plain.spirv


def test_pairs_keep_equal_positions(tmp_path):
    command = [sys.executable, ROOT / "tools" / "fuzz.py", "--pairs", "--count", "6", "--failures", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "6 shaders: equal" in done.stdout


def test_pairs_and_fragile_shaders_reveal_what_fast_math_does(monkeypatch):
    optimize = predraw.optimize
    fast = {"fast_math": True, "exact": False, "bind": "0:20", "passes": ["preamble"], "preamble_inputs": None}
    monkeypatch.setattr(predraw, "optimize", lambda spirv, **options: optimize(spirv, **options | fast))
    with Worker(device_launch()) as worker:
        assert any("positions differ" in run_pair_trial(seed, worker).reason for seed in range(20))
    fragile = (seed for seed in range(100) if (source := generate(seed)).is_fragile and source.stage == "comp")
    with Verifier() as verifier:
        assert any("binding 1" in run_trial(seed, verifier).reason for seed in fragile)
