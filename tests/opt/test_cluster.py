"""`--scheduler`, against a real Dask scheduler and two workers on the loopback interface."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from tests.opt.shaders import tree, write_variants
from tests.support.tools import predraw

# Every process of the test starts with this, so that no default of Dask's can reach past the machine.
LOOPBACK_ONLY = """
import sys

def refuse(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        if arguments[1][0] != "127.0.0.1":
            raise PermissionError(f"{event} {arguments[1]}")

sys.addaudithook(refuse)
"""
LISTEN = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(is_ready, process):
    deadline = time.monotonic() + 240
    while not is_ready():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


def test_a_cluster_gives_the_same_bytes_though_a_worker_dies(installed, tmp_path):
    for folder in ("guard", "elsewhere"):
        Path(folder).mkdir()
    Path("guard/sitecustomize.py").write_text(LOOPBACK_ONLY)
    environment = {**installed, "PYTHONPATH": f"{tmp_path / 'guard'}{os.pathsep}{installed['PYTHONPATH']}"}
    write_variants("in", 80)
    Path("in/bad.spv").write_bytes(b"not SPIR-V")
    flags = ["--bind", "auto", "--no-cache", "--explain"]
    expected = predraw("opt", "in", "-o", "expected", "-j1", *flags, env=installed)

    with ExitStack() as stack:

        def start(log, *arguments, folder="elsewhere"):
            """The cluster works in another folder, where the inputs' paths lead nowhere."""
            errors = stack.enter_context(open(log, "w"))
            process = subprocess.Popen([sys.executable, "-m", *arguments], env=environment, cwd=folder, stderr=errors)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler.log", "dask", "scheduler", *LISTEN, "--port", "0", "--scheduler-file", "s.json")
        found = Path("elsewhere/s.json")
        wait_until(lambda: found.exists() and found.read_text().rstrip().endswith("}"), scheduler)
        address = json.loads(found.read_text())["address"]
        assert address.startswith("tcp://127.0.0.1:")
        worker = ["dask", "worker", address, *LISTEN, "--no-nanny", "--nthreads", "1", "--local-directory", "."]
        workers = [start(f"worker{number}.log", *worker) for number in range(2)]
        wait_until(lambda: Path("scheduler.log").read_text().count("Register worker") == 2, scheduler)

        batch = start("batch.log", "predraw", "opt", "in", "-o", "out", "--scheduler", address, *flags, folder=".")
        wait_until(lambda: len(list(Path("out").glob("*.spv"))) >= 5, batch)
        workers[0].kill()
        assert len(list(Path("out").glob("*.spv"))) < 80
        assert batch.wait(240) == expected.returncode == 2
        assert tree("out") == tree("expected")
        assert Path("batch.log").read_text() == expected.stderr

        shutil.copytree(Path(installed["PYTHONPATH"], "predraw"), "guard/predraw")
        Path("guard/predraw/newer.py").touch()
        refused = predraw("opt", "in", "-o", "none", "--scheduler", address, *flags, env=environment)
        assert refused.returncode == 2 and "another build of predraw" in refused.stderr
        assert len(refused.stderr.splitlines()) == 1 and not Path("none").exists()
