import pytest

from predraw.verifier.session import Verifier


@pytest.fixture(scope="session")
def verifier():
    with Verifier() as verifier:
        yield verifier
