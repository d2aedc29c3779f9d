import pytest

from predraw.support.worker import Worker
from predraw.verifier.run.launch import device_launch


@pytest.fixture(scope="session")
def device():
    with Worker(device_launch()) as worker:
        yield worker
