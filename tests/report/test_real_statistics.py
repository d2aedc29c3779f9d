"""The gate, on what each vendor's compiler really reports."""

import pytest

from predraw.api.report import compare_statistics
from predraw.api.stats import stats
from tests.support.drivers import ONE_TARGET_PER_VENDOR, require_drivers
from tests.support.tools import glsl


def fragment(expression, name="x"):
    return glsl(
        f"#version 450\nlayout(location = 0) in vec4 {name};\nlayout(location = 0) out vec4 colour;\n"
        f"void main() {{ colour = {expression}; }}",
        "frag",
    )


@pytest.mark.parametrize("target", ONE_TARGET_PER_VENDOR)
def test_more_work_hurts_and_a_renamed_variable_changes_nothing(tmp_path, target):
    require_drivers()
    light, heavy = fragment("x * x"), fragment("sin(exp(x) * cos(x * x) + x)")
    runs = []
    for side, shaders in (("before", (light, heavy, light)), ("after", (heavy, light, fragment("y * y", "y")))):
        (tmp_path / side).mkdir()
        for name, spirv in zip(("slower", "faster", "renamed"), shaders, strict=True):
            (tmp_path / side / f"{name}.spv").write_bytes(spirv)
        runs += stats(tmp_path / side, target=target, jobs=1, cache=False)
    report = compare_statistics(*runs, format="fossil", gate=True)
    assert [regression.shader for regression in report.regressions] == ["slower.spv"]
    assert "Totals from 2 (66.67% of 3) affected shaders:" in report.text
    assert not [name for name in report.statistics if "hash" in name.lower()]
