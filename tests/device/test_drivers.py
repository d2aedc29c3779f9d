import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from predraw.api.drivers import list_drivers
from predraw.device.discovery import open_adapter
from predraw.device.drivers.mesa import RECORD, Mesa, lavapipe_launch, unpacked_mesa
from predraw.support.worker import Worker
from predraw.targets import target_names
from tests.support.drivers import empty_cache, require_drivers
from tests.support.tools import ROOT, SAMPLES, predraw


@pytest.fixture
def bare(tmp_path):
    return {**os.environ, "PREDRAW_CACHE_DIR": str(tmp_path / "a cache")}


def test_all_eleven_drivers_start_and_name_their_gpus():
    require_drivers()
    statuses = [status for status in list_drivers() if status.target != "device"]
    assert [status.target for status in statuses] == list(target_names()[1:])
    assert [status.problem for status in statuses] == [None] * 11
    assert all("Mesa" in status.driver for status in statuses)
    assert len({status.gpu for status in statuses}) == 11


def test_missing_drivers_give_the_command_that_installs_them(bare):
    done = predraw("stats", SAMPLES / "divide.comp", "--target", "apple-m1", env=bare)
    assert done.returncode == 2
    assert done.stderr == "error: apple-m1: the drivers are not installed; run `predraw drivers install`\n"
    assert predraw("drivers", "list", env=bare).stdout.count("predraw drivers install") == 11


def test_installing_again_fetches_nothing(tmp_path):
    done = predraw("drivers", "install", "--mirror", f"file:{tmp_path}/absent", env=empty_cache(tmp_path))
    assert done.returncode == 0
    assert done.stderr.startswith("Mesa ")


def test_an_unsigned_mirror_is_refused(tmp_path, bare):
    for suite in ("trixie", "trixie-backports"):
        (folder := tmp_path / "mirror" / "dists" / suite).mkdir(parents=True)
        (folder / "Release").write_text(f"Codename: {suite}\nComponents: main\n")
    done = predraw("drivers", "install", "--mirror", f"file:{tmp_path}/mirror", env=bare)
    assert done.returncode == 2
    assert "is not signed" in done.stderr.splitlines()[-1]
    assert os.listdir(tmp_path / "a cache" / "drivers") == ["lock"]


def test_killed_then_concurrent_installs_without_a_compiler_leave_all_but_intel_working(tmp_path, bare):
    (tools := tmp_path / "bin").mkdir()
    for tool in Path("/usr/bin").iterdir():
        if tool.name not in ("cc", "c++"):
            (tools / tool.name).symlink_to(tool)
    bare["PATH"] = str(tools)

    def start():
        command = [sys.executable, "-m", "predraw", "drivers", "install"]
        return subprocess.Popen(command, env=bare, stderr=subprocess.PIPE, text=True, start_new_session=True)

    with start() as killed:
        assert any(line.startswith("Unpacking") for line in killed.stderr)
        os.killpg(killed.pid, signal.SIGKILL)
    assert "are not installed" in predraw("drivers", "list", env=bare).stdout

    with start() as first, start() as second:
        messages = first.stderr.read() + second.stderr.read()
    assert (first.returncode, second.returncode) == (0, 0), messages
    assert messages.count("Unpacking") == 1
    assert messages.count("the Intel targets need cc and c++") == 2
    assert len(list((tmp_path / "a cache" / "drivers").glob("mesa-*"))) == 1
    rows = predraw("drivers", "list", env=bare).stdout.splitlines()[:11]
    assert [row.split()[0] for row in rows if "install a C and C++ compiler" in row] == [
        name for name in target_names() if name.startswith("intel")
    ]
    assert sum("unavailable" not in row for row in rows) == 8
    shutil.rmtree(tmp_path / "a cache")


def test_a_record_of_format_1_is_read_and_others_count_as_no_installation(tmp_path):
    shutil.copy(ROOT / "tests" / "formats" / "drivers-1.json", tmp_path / RECORD)
    assert unpacked_mesa(tmp_path) == Mesa(tmp_path / "usr", "26.1.6-1~bpo13+1")
    for text in ('{"format": 2, "mesa": "27"}', "[]", "{"):
        (tmp_path / RECORD).write_text(text)
        assert unpacked_mesa(tmp_path) is None


def test_lavapipe_takes_extra_environment():
    require_drivers()
    with Worker(lavapipe_launch({"LP_NATIVE_VECTOR_WIDTH": "128"})) as worker:
        adapter = worker.call(open_adapter, False)
    assert adapter.kind == "cpu"
    assert "128 bits" in adapter.name


def test_a_users_own_mesa_replaces_the_installed_one(tmp_path, bare):
    target = tmp_path / "cpu.toml"
    target.write_text('format = 1\ndriver = { icd = "lvp", shim = "mine" }')
    (manifests := tmp_path / "share" / "vulkan" / "icd.d").mkdir(parents=True)
    (manifests / "lvp_icd.json").touch()
    done = predraw("stats", SAMPLES / "divide.comp", "--target", target, env={**bare, "PREDRAW_MESA": str(tmp_path)})
    assert f"{tmp_path}: this Mesa has no libmine_noop_drm_shim.so" in done.stderr
    assert "not the prefix of a Mesa installation" in predraw("drivers", "list", "--mesa", manifests).stderr

    (tmp_path / "lib").mkdir()
    (library := tmp_path / "lib" / "libvulkan_lvp.so").write_text("one build")
    (tmp_path / "lib" / "libmine_noop_drm_shim.so").touch()
    launch = Mesa(tmp_path).launch("lvp", "mine")
    assert launch.loader == ()
    assert launch.environment["LD_PRELOAD"] == "libmine_noop_drm_shim.so"
    assert launch.environment["LD_LIBRARY_PATH"].startswith(str(tmp_path / "lib"))
    before = Mesa(tmp_path).build("lvp")
    library.write_text("another build")
    assert Mesa(tmp_path).build("lvp") != before
