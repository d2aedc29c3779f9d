"""The tests' own short cuts change nothing."""

import pytest

from tests.support.glslang_library import ENVIRONMENTS
from tests.support.tools import SAMPLES, glsl_file


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_glslangs_library_gives_the_bytes_of_its_command(environment):
    path = SAMPLES / "dither.frag"
    assert glsl_file(path, environment=environment) == glsl_file(path, "--quiet", environment=environment)
