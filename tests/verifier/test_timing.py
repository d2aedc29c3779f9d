"""`verify --time` times the shader, and says so when it does not.

The bounds are wide, so that a busy machine passes. `benchmarks/timing_goals.py` has the narrow ones.
"""

from types import SimpleNamespace

import pytest

import predraw
from predraw.verifier.job import Duration
from predraw.verifier.request import Inconclusive
from predraw.verifier.session import Verifier
from predraw.verifier.timing import turns
from predraw.verifier.timing.workload import Jobs
from tests.support.drivers import require_drivers
from tests.support.tools import ROOT, glsl

STAGES = ("comp", "vert", "frag")
TIMING = ROOT / "tests" / "shaders" / "timing"


@pytest.fixture(scope="module")
def timed():
    require_drivers()
    with Verifier() as verifier:

        def run(before, after, **options):
            verdict = verifier.verify(before, after, time=True, input_sets=2, **options)
            assert verdict.timing, verdict.reason
            return verdict.timing

        yield run


@pytest.mark.parametrize("stage", STAGES)
def test_the_added_invocations_do_the_arithmetic(timed, stage):
    """If they left early, both shaders would be as quick as the empty one."""
    half = (TIMING / f"arithmetic.{stage}").read_text()
    timing = timed(glsl(half.replace("#ifdef", "#ifndef"), stage), glsl(half, stage))
    assert timing.is_conclusive and timing.ratio < 0.9 and timing.original > 3 * timing.empty, timing.describe()


@pytest.mark.parametrize("stage", STAGES)
def test_a_shader_that_does_next_to_nothing_is_inconclusive(timed, stage):
    body = {
        "comp": "layout(binding = 0) buffer B { uint n; }; layout(local_size_x = 64) in;"
        "void main() { if (gl_GlobalInvocationID.x == 0) n = 1; }",
        "vert": "layout(location = 0) in vec4 a; void main() { gl_Position = a; }",
        "frag": "layout(location = 0) out vec4 o; void main() { o = vec4(0.25); }",
    }
    spirv = glsl("#version 460\n" + body[stage], stage)
    findings = (timed(spirv, spirv).describe() for _ in range(3))
    assert any(finding.startswith("inconclusive: bound by something else") for finding in findings)


@pytest.mark.parametrize("has_check", [True, False])
def test_a_bounds_check_does_not_hide_the_gain(timed, has_check):
    source = (TIMING / "img.comp").read_text()
    spirv = glsl(source if has_check else source.replace("return;", ";"))
    result = predraw.optimize(spirv, bind="auto")
    timing = timed(spirv, result.modules["shader.spv"], manifest=result.manifest, files=result.files)
    # About 0.09: what remains is the image's load and store. With invocations that leave at the check, it was 0.86.
    assert timing.ratio < 0.5, timing.describe()
    saved = timing.original * (1 - timing.ratio) / timing.invocations
    assert timing.preamble > 0 and timing.break_even == pytest.approx(timing.preamble / saved, abs=1)


def test_a_shader_that_draws_tickets_is_not_repeated(timed):
    spirv = glsl(
        "#version 460\nlayout(binding = 0) buffer B { uint count, list[]; };"
        "void main() { list[atomicAdd(count, 1) & 255] = 7; }"
    )
    assert timed(spirv, spirv, groups=(1, 1, 1)).workload == "1x1x1 workgroups, 1 time"


def test_timestamps_that_miss_the_work_do_not_make_it_grow_for_ever(monkeypatch):
    """As lavapipe 22.3's do, for a dispatch. This device's clock is the sum of its runs."""
    runs = []

    def time(job):
        runs.append(1e-3 * job)
        return Duration(0, 1e-5)

    workload = SimpleNamespace(most_doublings=20, jobs=lambda doublings: Jobs(*[2**doublings] * 3))
    monkeypatch.setattr(turns, "Workload", lambda *_: workload)
    monkeypatch.setattr(turns, "monotonic", lambda: sum(runs))
    runner = SimpleNamespace(time=time, device=SimpleNamespace(adapter=SimpleNamespace(kind="cpu", name="it")))
    with pytest.raises(Inconclusive, match="the timestamps of it do not enclose its work"):
        turns.warm_up(SimpleNamespace(runner=runner))
    assert max(runs) < 2
