"""`--scheduler`, against a real Dask scheduler and workers on the loopback interface."""

import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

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
WITHOUT_PREDRAW = """
class Absent:
    def find_spec(self, name, *_):
        if name == "predraw":
            raise ModuleNotFoundError("No module named 'predraw'", name=name)

sys.meta_path.insert(0, Absent())
"""
# The real wait for a restarted worker would only make these tests slower.
IMPATIENT = "import predraw.build.cluster_watch as w, predraw.cli as c; w._GRACE_SECONDS = 5; c.main()"
FLAGS = ["--bind", "auto", "--explain"]
LISTEN = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(is_ready, process):
    deadline = time.monotonic() + 240
    while not is_ready():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


class Cluster(ExitStack):
    """Its processes work in another folder, where the inputs' paths lead nowhere."""

    def __init__(self, installed):
        super().__init__()
        self.installed = installed
        self.workers = []
        for folder, text in (("guard", LOOPBACK_ONLY), ("bare", LOOPBACK_ONLY + WITHOUT_PREDRAW), ("elsewhere", "")):
            Path(folder).mkdir()
            Path(folder, "sitecustomize.py").write_text(text)

    def start(self, log, *arguments, site="guard", folder="elsewhere"):
        environment = {**self.installed, "PYTHONPATH": f"{Path(site).resolve()}:{self.installed['PYTHONPATH']}"}
        with open(log, "w") as errors:
            process = subprocess.Popen([sys.executable, *arguments], env=environment, cwd=folder, stderr=errors)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def start_scheduler(self, site="guard"):
        command = ["-m", "dask", "scheduler", *LISTEN, "--port", "0", "--scheduler-file", "s.json"]
        self.scheduler, found = self.start("scheduler.log", *command, site=site), Path("elsewhere/s.json")
        wait_until(lambda: found.exists() and found.read_text().rstrip().endswith("}"), self.scheduler)
        self.address = json.loads(found.read_text())["address"]
        assert self.address.startswith("tcp://127.0.0.1:")

    def start_workers(self, *sites):
        command = ["-m", "dask", "worker", self.address, *LISTEN, "--no-nanny", "--nthreads=1", "--local-directory=."]
        for site in sites:
            self.workers.append(self.start(f"worker{len(self.workers)}.log", *command, site=site))
        self.wait_for_log("Register worker", len(self.workers))

    def wait_for_log(self, phrase, count=1):
        wait_until(lambda: Path("scheduler.log").read_text().count(phrase) >= count, self.scheduler)

    def start_batch(self, *, midway=False):
        command = ["opt", "in", "-o", "out", "--scheduler", self.address, "--cache-dir", "c", *FLAGS]
        self.batch = self.start("batch.log", "-c", IMPATIENT, *command, folder=".")
        if midway:
            wait_until(lambda: len(list(Path("out").glob("*.spv"))) >= 3, self.batch)

    def last_words(self):
        """The one line of a batch that stops, after what it explained of the shaders that it finished."""
        assert self.batch.wait(120) == 2
        (line,) = (line for line in Path("batch.log").read_text().splitlines() if not line.startswith("in/"))
        return line.removeprefix(f"error: {self.address}: ")

    def assert_resumes(self):
        written = len(list(Path("out").glob("*.spv")))
        again = predraw("opt", "in", "-o", "out", "-j1", "--cache-dir", "c", *FLAGS, env=self.installed)
        assert again.returncode == 0 and len(tree("out")) == 3 * 80
        assert 3 <= written <= int(again.stderr.split()[-2]) < 80


@pytest.fixture
def cluster(installed):
    write_variants("in", 80)
    with Cluster(installed) as started:
        yield started


def test_a_cluster_gives_the_same_bytes_though_a_worker_dies(cluster, installed):
    Path("in/bad.spv").write_bytes(b"not SPIR-V")
    expected = predraw("opt", "in", "-o", "expected", "-j1", "--no-cache", *FLAGS, env=installed)
    cluster.start_scheduler()
    cluster.start_workers("guard", "guard")
    cluster.start_batch(midway=True)
    cluster.workers[0].kill()
    assert len(list(Path("out").glob("*.spv"))) < 80
    assert cluster.batch.wait(240) == expected.returncode == 2
    assert tree("out") == tree("expected")
    assert Path("batch.log").read_text() == expected.stderr

    shutil.copytree(Path(installed["PYTHONPATH"], "predraw"), "guard/predraw")
    Path("guard/predraw/newer.py").touch()
    cluster.start_batch()
    assert cluster.last_words().endswith("has another build of predraw")


def test_every_worker_dies_midway(cluster):
    cluster.start_scheduler()
    cluster.start_workers("guard")
    cluster.start_batch(midway=True)
    cluster.workers[0].kill()
    assert cluster.last_words() == "every worker died"
    cluster.assert_resumes()


def test_a_worker_without_predraw_is_left_out_and_lives(cluster):
    cluster.start_scheduler()
    cluster.start_workers("bare")
    cluster.start_batch()
    assert re.fullmatch(r"no worker can do the work; tcp://\S+ cannot import predraw", cluster.last_words())

    cluster.start_workers("guard")
    cluster.start_batch()
    assert cluster.batch.wait(240) == 0 and len(tree("out")) == 3 * 80
    (warning,) = (line for line in Path("batch.log").read_text().splitlines() if line.startswith("warning"))
    assert warning.endswith("cannot import predraw, so it is not used")
    assert cluster.workers[0].poll() is None


def test_the_scheduler_dies_midway(cluster):
    cluster.start_scheduler()
    cluster.start_workers("guard")
    cluster.start_batch(midway=True)
    cluster.scheduler.kill()
    assert cluster.last_words() == "the scheduler died, or stopped answering"
    cluster.assert_resumes()


def test_the_scheduler_lacks_predraw(cluster):
    cluster.start_scheduler(site="bare")
    cluster.start_batch()
    assert cluster.last_words() == "the scheduler cannot import this predraw; install it there"


def test_the_scheduler_dies_before_a_worker_joins(cluster):
    cluster.start_scheduler()
    cluster.start_batch()
    cluster.wait_for_log("Run out-of-band function")
    cluster.scheduler.kill()
    assert cluster.last_words().startswith("the scheduler died, or stopped answering")
