import os
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Every run of the passes, in this process or a child, then checks the IR after each step.
os.environ.setdefault("PREDRAW_VALIDATE", "1")
# A shell's background job ignores Ctrl-C. If the tests are one, so would the commands that they send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def corpus():
    """The folder of real shaders, which are other people's work and so live outside the repository."""
    folder = Path(os.environ.get("PREDRAW_CORPUS", Path(__file__).parents[2] / "shared" / "corpus"))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"no shader corpus at {folder}; set PREDRAW_CORPUS to a folder of .spv files")
    return folder


class Run(NamedTuple):
    status: int
    output: bytes
    messages: list[str]


@pytest.fixture
def command(capsysbinary):
    """Runs `predraw` in this process."""
    from predraw.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments)])
        output, messages = capsysbinary.readouterr()
        return Run(stop.value.code or 0, output, messages.decode().splitlines())

    return run


@pytest.fixture
def drivers(tmp_path_factory, monkeypatch):
    """Mesa's drivers, in a cache that is otherwise empty."""
    from tests.support.drivers import empty_cache

    monkeypatch.setenv("PREDRAW_CACHE_DIR", empty_cache(tmp_path_factory.mktemp("cache"))["PREDRAW_CACHE_DIR"])
