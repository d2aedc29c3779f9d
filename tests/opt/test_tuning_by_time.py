"""`--tune --device` goes by measured time."""

from pathlib import Path

import pytest

import predraw
from predraw.verifier.request import Timing, Verdict
from predraw.verifier.session import Verifier
from tests.support.tools import ROOT, glsl

pytestmark = pytest.mark.usefixtures("drivers")

UNIFORM_LOOP = ROOT / "tests" / "shaders" / "timing" / "img.comp"


def tuned(source, **options):
    options = {"bind": "auto", "tune": True, "device": "lavapipe", "explain": True} | options
    (file,) = predraw.optimize_files(source, "out.spv", **options).files
    assert file.error is None
    return file


def test_a_measured_gain_is_kept_and_cached():
    Path("predraw.toml").write_text('format = 1\n[opt]\ntune = true\ndevice = "lavapipe"\n')
    first, again = (tuned(UNIFORM_LOOP, tune=None, device=None, config=True) for _ in range(2))
    assert first.passes == ("preamble",) and again.explanation == first.explanation
    assert any("time ratio 0." in line and "the preamble pays from" in line for line in first.explanation)


@pytest.mark.parametrize(
    ("interval", "is_conclusive", "is_kept"),
    [((0.8, 0.99), True, True), ((0.5, 1.01), True, False), ((0.8, 0.9), False, False), ((1.1, 1.2), True, False)],
)
def test_the_whole_interval_must_be_below_one(monkeypatch, interval, is_conclusive, is_kept):
    timing = Timing(1, 1, 0, sum(interval) / 2, interval, 9, "", is_conclusive=is_conclusive)
    monkeypatch.setattr(Verifier, "verify", lambda *_, **__: Verdict("equal", timing=timing))
    Path("a.spv").write_bytes(spirv := glsl(UNIFORM_LOOP.read_text()))
    assert bool(tuned("a.spv").passes) == (Path("out.spv").read_bytes() != spirv) == is_kept


def test_a_shader_that_cannot_be_timed_keeps_its_bytes_with_a_warning():
    source = UNIFORM_LOOP.read_text().replace("imageStore(im,p,x*w)", "if (w.x > 2) imageStore(im,p,x*w)")
    Path("a.spv").write_bytes(glsl(source))
    file = tuned("a.spv")
    assert file.passes == () and "cannot be timed: the original wrote nothing" in file.warnings[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"device": "no such thing"}, "no such thing"), ({"target": ["intel-arc", "apple-m1"]}, "at most one target")],
)
def test_bad_options_stop_the_run(options, cause):
    with pytest.raises(predraw.PredrawError, match=cause):
        tuned(UNIFORM_LOOP, **options)
