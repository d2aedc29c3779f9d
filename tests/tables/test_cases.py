"""The shaders that a careless optimizer gets wrong, and the samples, on a real driver."""

import pytest

from tests.support.tools import CASES, SAMPLES, glsl_file
from tests.tables.running import BUFFER, assert_removed, assert_same, local_arrays, optimized

TABLES = [*sorted(CASES.glob("table_*.comp")), *sorted(SAMPLES.glob("*_table.comp"))]
OTHERS = [path for path in (*sorted(CASES.glob("*.comp")), *sorted(SAMPLES.glob("*.comp"))) if "table" not in path.name]


def name_of(path):
    return path.stem


@pytest.mark.parametrize("bind", [[], [BUFFER], [BUFFER + ":uniform"]], ids=["unbound", "storage", "uniform"])
@pytest.mark.parametrize("path", TABLES, ids=name_of)
def test_results_keep_their_bits(path, bind):
    spirv = glsl_file(path)
    results = [
        optimized(spirv, bind=bind),
        optimized(spirv, forced=False, exact=True, bind=bind[:0], target="apple-m1"),
    ]
    for result in results:
        assert_same(spirv, result, seeds=4)
        if "spec" in path.name:
            assert_same(spirv, result, specialization={0: 9})


@pytest.mark.parametrize("flags", [("-Os",), ("-gV",), ("-g",)], ids=str)
@pytest.mark.parametrize("environment", ["vulkan1.0", "vulkan1.2"])
@pytest.mark.parametrize("name", ["table_shapes", "table_through_calls", "table_written"])
def test_other_compiler_settings(name, environment, flags):
    spirv = glsl_file(CASES / f"{name}.comp", *flags, environment=environment)
    result = optimized(spirv, bind=[BUFFER])
    assert result.spirv != spirv
    assert_same(spirv, result, seeds=2)


@pytest.mark.parametrize("name", ["table_shapes", "table_packing", "table_float_bits"])
def test_every_constant_table_goes(name):
    assert_removed(glsl_file(CASES / f"{name}.comp"), bind=[BUFFER])


@pytest.mark.parametrize("path", OTHERS, ids=name_of)
def test_other_shaders_keep_their_bytes_or_their_results(path):
    spirv = glsl_file(path)
    result = optimized(spirv, bind=["tables=3:0"])
    if local_arrays(result.spirv) == local_arrays(spirv):
        assert result.spirv == spirv
    else:
        assert_same(spirv, optimized(spirv, bind=[BUFFER]), seeds=4)
        assert_same(spirv, optimized(spirv), seeds=4)
