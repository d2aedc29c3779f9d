import pytest

from predraw.verifier.session import Verifier
from tests.support.tools import glsl


@pytest.fixture(scope="session")
def verifier():
    with Verifier() as verifier:
        yield verifier


@pytest.fixture
def check(verifier):
    """The verdict on GLSL against the same text with `old` replaced by `new`."""

    def check(source, old="", new="", stage="comp", **options):
        assert old in source
        pair = (glsl(f"#version 460\n{text}", stage) for text in (source, source.replace(old, new)))
        return verifier.verify(*pair, **{"input_sets": 8, **options})

    return check
