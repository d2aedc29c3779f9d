import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import predraw
from tests.opt.shaders import plain_shader, table_shader


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, tmp_path_factory, monkeypatch, request):
    """Each test works in an empty folder. Unless it needs the installed drivers, its cache is empty too."""
    monkeypatch.chdir(tmp_path)
    if "drivers" not in request.fixturenames:
        monkeypatch.setenv("PREDRAW_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def opt(command):
    return lambda *arguments: command("opt", "-j1", *arguments)


@pytest.fixture
def shaders():
    """A folder with a module whose table moves to a buffer, and below it one that no pass helps."""
    Path("in/deep").mkdir(parents=True)
    Path("in/table.comp.spv").write_bytes(table_shader())
    Path("in/deep/plain.comp.spv").write_bytes(plain_shader())
    return Path("in")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """An environment with a compiled copy of predraw, whose processes start quickly and share one build."""
    folder = tmp_path_factory.mktemp("installed")
    shutil.copytree(Path(predraw.__file__).parent, folder / "predraw")
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return {**os.environ, "PYTHONPATH": str(folder), "PREDRAW_CACHE_DIR": str(folder / "cache")}
