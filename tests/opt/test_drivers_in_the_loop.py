"""`--tune` and `--verify`, with real drivers."""

import json
from pathlib import Path

import pytest

from predraw.api.opt import optimize_files
from predraw.api.report import compare_statistics
from predraw.api.stats import stats
from predraw.device.compiler import Compiler
from predraw.device.outcome import Outcome
from predraw.optimizer import optimize as optimizer
from predraw.optimizer.tuning import MOST_COMPILED
from tests.opt.shaders import PLAIN_SOURCE, plain_shader, sample, table_shader, tree
from tests.support.tools import SAMPLES, glsl

pytestmark = pytest.mark.usefixtures("drivers")

# Packing this table into several words helps Apple's compiler, and hurts NVIDIA's.
BYTES = PLAIN_SOURCE.replace(
    "void main() { data[gl_GlobalInvocationID.x] += 1u; }",
    """const uint table[16] = uint[](201, 7, 99, 143, 250, 18, 77, 160, 3, 221, 64, 190, 35, 128, 91, 240);
    void main() { data[gl_GlobalInvocationID.x] = table[data[gl_GlobalInvocationID.x] & 15u]; }""",
)


def tuned(spirv, target, **options):
    Path("a.spv").write_bytes(spirv)
    (file,) = optimize_files("a.spv", "out/a.spv", target=target, tune=True, explain=True, **options).files
    assert file.error is None
    return file


def test_tuning_hurts_nothing_and_does_as_well_as_the_static_costs():
    target = "apple-m1"
    inputs = [SAMPLES / name for name in ("big_table.comp", "small_table.comp", "dither.frag", "divide.comp")]
    (original,) = stats(inputs, target=target)
    totals = []
    for tune in (False, True):
        assert not optimize_files(inputs, f"{tune}", target=target, bind="1:0", tune=tune, jobs=1 + tune).errors
        report = compare_statistics(original, stats(f"{tune}", target=target)[0], gate=True)
        totals.append(report.statistics["Instructions"])
    assert not report.regressions
    assert totals[1].after <= totals[0].after < totals[0].before


def test_with_several_targets_only_what_hurts_none_is_kept():
    assert tuned(glsl(BYTES), "apple-m1", passes="tables").passes == ("tables",)
    file = tuned(glsl(BYTES), ["apple-m1", "nvidia-ampere"], passes="tables", manifest="m.json")
    assert (file.passes, Path("out/a.spv").read_bytes()) == ((), glsl(BYTES))
    assert any("nvidia-ampere" in line and "rejected: Instruction count" in line for line in file.explanation)
    assert file.explanation[-1] == "tune: kept the original, since no candidate beat it"
    assert json.loads(Path("m.json").read_text())["target"] == "apple-m1+nvidia-ampere"


def test_the_original_is_judged_with_the_constants_that_are_given():
    source = """#version 460
        layout(constant_id = 0) const int N = 1; layout(binding = 0) buffer B { float x[]; };
        layout(push_constant) uniform P { float a; };
        void main() { for (int k = 0; k < N; k++) x[gl_GlobalInvocationID.x * 8 + k] *= sin(cos(a + k)); }"""
    file = tuned(glsl(source), "intel-arc", spec="N=8", bind="0:4")
    (original,) = stats("a.spv", target="intel-arc", specialization={"N": 8})
    assert f"the original: Instructions {original.shaders['a.spv']['Instructions']}," in "".join(file.explanation)
    assert "preamble" in file.passes


ORIGINAL = {"Instructions": 100, "Cycles": 100, "Code size": 100, "Spills": 0, "SIMD width": 16}


def pretend(monkeypatch, original, candidate):
    """Give the search these outcomes in place of the driver's. Returns the modules that it compiles."""
    compiled = []

    def compile(_, shaders, target, specialization):
        compiled.extend(shaders.values())
        return {name: original if spirv == table_shader() else candidate for name, spirv in shaders.items()}

    monkeypatch.setattr(Compiler, "compile", compile)
    return compiled


@pytest.mark.parametrize(
    ("changes", "prefer", "is_kept"),
    [
        ({"Instructions": 99}, "throughput", True),
        ({}, "throughput", False),
        ({"Instructions": 50, "Spills": 1}, "throughput", False),
        ({"Instructions": 50, "SIMD width": 8}, "throughput", False),
        ({"Instructions": 50, "Cycles": 101}, "throughput", True),
        ({"Instructions": 50, "Cycles": 101}, "latency", False),
        ({"Cycles": 99}, "latency", True),
        ({"Instructions": 101, "Cycles": 50}, "latency", False),
        ({"Instructions": 50, "Code size": 101}, "size", False),
    ],
)
def test_what_wins(monkeypatch, changes, prefer, is_kept):
    compiled = pretend(monkeypatch, Outcome(ORIGINAL), Outcome(ORIGINAL | changes))
    file = tuned(table_shader(), "intel-arc", bind="auto", prefer=prefer)
    assert bool(file.passes) == is_kept == ("a.tables.bin" in tree("out"))
    assert len(set(compiled)) == len(compiled) <= 1 + MOST_COMPILED


def test_a_shader_that_the_driver_refuses_keeps_its_bytes(monkeypatch):
    pretend(monkeypatch, Outcome({}, "no such feature"), Outcome(ORIGINAL))
    file = tuned(table_shader(), "intel-arc", bind="auto")
    assert file.warnings == ("a.spv: left unchanged, since the driver for intel-arc cannot judge it: no such feature",)
    assert tree("out").keys() == {"a.spv", "a.spv.json"} and tree("out")["a.spv"] == table_shader()


def test_a_candidate_that_the_driver_refuses_loses(monkeypatch):
    pretend(monkeypatch, Outcome(ORIGINAL), Outcome({}, "the driver crashed"))
    assert tuned(table_shader(), "intel-arc", bind="auto").passes == ()


@pytest.mark.parametrize(("instructions", "is_fixed"), [(100, True), (101, False)])
def test_given_constants_are_fixed_at_a_tie_and_never_dropped_silently(monkeypatch, instructions, is_fixed):
    spirv = glsl(
        PLAIN_SOURCE.replace("void", "layout(constant_id = 3) const uint N = 1u; void").replace("+= 1u", "+= N")
    )
    original, other = Outcome(ORIGINAL), Outcome(ORIGINAL | {"Instructions": instructions})
    monkeypatch.setattr(
        Compiler, "compile", lambda _, shaders, *__: {n: original if s == spirv else other for n, s in shaders.items()}
    )
    file = tuned(spirv, "intel-arc", spec="N=5")
    assert (bool(file.passes), any("must set 3" in warning for warning in file.warnings)) == (is_fixed, not is_fixed)


def test_nothing_is_compiled_when_nothing_can_change(monkeypatch):
    compiled = pretend(monkeypatch, Outcome(ORIGINAL), Outcome(ORIGINAL))
    assert (tuned(plain_shader(), "intel-arc", bind="auto").passes, compiled) == ((), [])


def test_a_tuned_result_is_reused_only_with_the_same_driver(monkeypatch):
    pretend(monkeypatch, Outcome(ORIGINAL), Outcome(ORIGINAL))
    assert [tuned(table_shader(), "intel-arc").is_reused for _ in range(2)] == [False, True]
    monkeypatch.setattr(Compiler, "driver", lambda *_: "another Mesa")
    assert not tuned(table_shader(), "intel-arc").is_reused


def test_verify_passes_a_sound_result(opt):
    Path("a.spv").write_bytes(sample("divide.comp"))
    Path("b.spv").write_bytes(table_shader())
    opt("a.spv", "b.spv", "-o", "expected", "--bind", "auto")
    run = opt("a.spv", "b.spv", "-o", "out", "--bind", "auto", "--verify", "--explain")
    assert run.status == 0 and tree("out") == tree("expected")
    assert any(line.startswith("b.spv: verify: equal: ") for line in run.messages)
    assert not any(line.startswith("warning") for line in run.messages)


def test_verify_keeps_the_original_of_a_miscompiled_shader(opt, monkeypatch):
    Path("a.spv").write_bytes(table_shader())
    opt("a.spv", "-o", "out/a.spv", "--bind", "auto")
    sound = optimizer.attempt

    def faulty(*arguments, **options):
        result = sound(*arguments, **options)
        return result._replace(buffers=tuple(buffer._replace(data=buffer.data[::-1]) for buffer in result.buffers))

    monkeypatch.setattr(optimizer, "attempt", faulty)
    status, _, (warning, summary) = opt("a.spv", "-o", "out/a.spv", "--bind", "auto", "--verify")
    assert (status, summary) == (0, "a.spv: unchanged")
    assert warning.startswith("warning: a.spv: kept the original, since the optimized one differs: ")
    assert tree("out").keys() == {"a.spv", "a.spv.json"} and tree("out")["a.spv"] == table_shader()
    assert json.loads(tree("out")["a.spv.json"])["resources"] == []
