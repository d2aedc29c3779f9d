"""The targets' costs decide, and their real compilers agree."""

import pytest

from predraw.device.compiler import Compiler
from predraw.targets import load_target
from tests.preamble.running import assert_same_bits, explanation, hoist, kernel, operations
from tests.support.tools import SAMPLES, glsl_file


@pytest.mark.parametrize(
    ("sample", "target", "statistic", "most", "fast_math"),
    [
        ("divide.comp", "amd-rdna2", "Instructions", 0.6, False),
        ("divide.comp", "nvidia-ampere", "Instruction count", 0.6, False),
        ("divide.comp", "intel-xe", "Instructions", 1.0, False),
        ("polynomial.comp", "intel-xe", "Instructions", 0.85, False),
        ("transform.vert", "amd-rdna2", "Inverse Throughput", 0.5, True),
        ("transform.vert", "amd-rdna2", "Inverse Throughput", 0.7, False),
        ("transform.vert", "apple-m1", "Instructions", 0.7, True),
        ("transform.vert", "apple-m1", "Instructions", 0.75, False),
    ],
)
def test_the_samples_gain(sample, target, statistic, most, fast_math, drivers):
    spirv = glsl_file(SAMPLES / sample)
    with Compiler(jobs=1) as compiler:
        modules = {"before": spirv, "after": hoist(spirv, forced=(), target=target, fast_math=fast_math).spirv}
        outcomes = compiler.compile(modules, load_target(target))
    assert outcomes["after"].statistics[statistic] <= most * outcomes["before"].statistics[statistic]


FLOATS = "x = x * atan(u.f[0].x, u.f[0].y) + asin(u.f[1].x);"
OFFSETS = "".join(f"x = abs(x) + u.f[0].x * {k}.25;" for k in range(1, 13))
INTEGERS = "uint n = u.i[0].x;" + "n = n * n + u.i[0].y;" * 8 + "r ^= n;"
LOOP = "float v = 0.0; for (uint k = 0u; k < u.i[0].x; k++) v = sin(v + u.f[0].x) * cos(v); x *= v;"


@pytest.mark.parametrize(
    ("body", "target", "pays"),
    [
        (FLOATS, "amd-rdna2", True),
        (FLOATS, "generic", True),
        (FLOATS, "apple-m1", False),
        (FLOATS, "adreno-750", False),
        (LOOP, "apple-m1", True),
        (INTEGERS, "nvidia-ampere", True),
        (INTEGERS, "amd-rdna2", False),
        ("x *= u.f[0].x + 1.0;", "nvidia-ampere", False),
        (OFFSETS, "nvidia-ampere", True),
        (OFFSETS, "amd-rdna2", False),
    ],
)
def test_only_what_the_driver_leaves_is_hoisted(body, target, pays):
    spirv = kernel(body)
    result = hoist(spirv, forced=(), target=target)
    assert (result.spirv != spirv, result.manifest.preamble is not None) == (pays, pays), explanation(result)


@pytest.mark.parametrize(
    ("prefer", "body"),
    [
        ("latency", "x *= exp2(u.f[0].x) + u.f[0].y;"),
        ("size", "for (uint k = 0u; k < r % 64u; k++) x = x * x + max(u.f[0].x, 0.5);"),
    ],
)
def test_a_gain_in_throughput_alone_is_left_under_another_preference(prefer, body):
    spirv = kernel(body)
    assert hoist(spirv, forced=(), target="amd-rdna2", fully_bound=True).spirv != spirv
    assert hoist(spirv, forced=(), target="amd-rdna2", fully_bound=True, prefer=prefer).spirv == spirv


SIZES = "layout(constant_id = 0) const uint size = %du;"


@pytest.mark.parametrize(("default", "pays"), [(0, True), (7, False)])
def test_what_the_default_specialization_folds_is_left_to_the_driver(default, pays):
    spirv = kernel("uint d = size == 0u ? u.i[0].x + 1u : size; r = r / d + id / (d + 1u);", SIZES % default)
    result = hoist(spirv, forced=(), target="nvidia-ampere", exact=True)
    assert ("OpUDiv" not in operations(result.spirv)) == pays
    assert_same_bits(spirv, result, specialization={0: 7 - default})


def test_work_that_the_default_specialization_skips_is_worth_nothing():
    spirv = kernel(f"if (size * 2u > 3u) {{ {FLOATS} }}", SIZES % 1)
    assert hoist(spirv, forced=(), target="nvidia-ampere").spirv == spirv
