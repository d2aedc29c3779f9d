"""Drivers unroll a loop whose bound shows a constant limit. The passes must not hide it."""

import pytest

import predraw
from tests.support.drivers import ONE_TARGET_PER_VENDOR, require_drivers
from tests.support.tools import ROOT, glsl

SSAO = (ROOT / "tests" / "shaders" / "timing" / "ssao_kernel.frag").read_text()
BOUNDS = ("min(p.taps,24)", "clamp(p.taps*2,1,24)", "(p.taps<24?p.taps:24)")


@pytest.mark.parametrize("target", ONE_TARGET_PER_VENDOR)
def test_a_limited_loop_is_not_hurt(tmp_path, target):
    require_drivers()
    (tmp_path / "in").mkdir()
    for index, bound in enumerate(BOUNDS):
        (tmp_path / "in" / f"{index}.spv").write_bytes(glsl(SSAO.replace(BOUNDS[0], bound), "frag"))
    assert not predraw.optimize_files(tmp_path / "in", tmp_path / "out", target=target, bind="0:4", jobs=1).errors
    before, after = (predraw.stats(tmp_path / name, target=target, jobs=1)[0] for name in ("in", "out"))
    report = predraw.compare_statistics(before, after, gate=True, tolerance=2)
    assert (report.regressions, report.loops_changed) == ((), ())
    assert after.shaders["0.spv"][before.headline[0]] <= before.shaders["0.spv"][before.headline[0]]


def test_tuning_does_not_buy_a_smaller_count_with_a_rolled_loop():
    """Forced, the preamble stores the bound, and Intel's code for the rolled loop is the shorter."""
    require_drivers()
    spirv = glsl(SSAO, "frag")
    result = predraw.optimize(spirv, target="intel-arc", bind="0:4", tune=True, explain=True)
    forced = next(line for line in result.explanation["shader.spv"] if "every pass forced" in line)
    assert "rejected" in forced and "its loops changed" in forced
