import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Every run of the passes, in this process or a child, then checks the IR after each step.
os.environ.setdefault("PREDRAW_VALIDATE", "1")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real shaders, which are other people's work and so live outside the repository."""
    folder = Path(os.environ.get("PREDRAW_CORPUS", Path(__file__).parents[2] / "shared" / "corpus"))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"no shader corpus at {folder}; set PREDRAW_CORPUS to a folder of .spv files")
    return folder


@pytest.fixture
def drivers(tmp_path_factory, monkeypatch):
    """Mesa's drivers, in a cache that is otherwise empty."""
    from tests.support.drivers import empty_cache

    monkeypatch.setenv("PREDRAW_CACHE_DIR", empty_cache(tmp_path_factory.mktemp("cache"))["PREDRAW_CACHE_DIR"])
