import fcntl
import os
import subprocess

import pytest

from predraw.layer.building import build_layer


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)` gives a folder that `make` filled, in whichever of pytest's processes came first."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def made_once(name, make):
        folder = shared / name
        with open(shared / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (done := shared / f"{name}.done").exists():
                folder.mkdir(exist_ok=True)
                make(folder)
                done.touch()
        return folder

    return made_once


@pytest.fixture(scope="session")
def sanitized_layer(made_once):
    """The layer's folder, and the sanitizer's library, which a program must load before any other."""
    flags = ("-O0", "-g1", "-fsanitize=address", "-D_GLIBCXX_ASSERTIONS")
    runtime = subprocess.run(["c++", "-print-file-name=libasan.so"], capture_output=True, text=True, check=True)
    return made_once("sanitized-layer", lambda folder: build_layer(folder, flags)), runtime.stdout.strip()
