"""The cache, the pool, and batches that are interrupted."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from predraw import optimize
from predraw.api.opt import optimize_files
from predraw.build.cache import ResultCache
from predraw.optimizer.attempt import attempt
from predraw.optimizer.options import check_options
from predraw.optimizer.pipeline import Layout, Pipeline, Stage
from predraw.support.store import Store
from tests.opt.shaders import plain_shader, sample, table_shader, tree, write_variants
from tests.support.tools import SAMPLES, predraw


def reused(*arguments, **options):
    result = optimize_files(*arguments, **{"jobs": 1, **options})
    assert not result.errors
    return sum(file.is_reused for file in result.files)


def entries(folder):
    return list(Path(folder).glob("opt/*/*"))


def start(environment, *arguments):
    command = [sys.executable, "-m", "predraw", "opt", *arguments]
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True)


def wait_for_output(process):
    while not any(Path("out").glob("*.spv")):
        assert process.poll() is None
        time.sleep(0.005)


def test_bytes_and_messages_do_not_depend_on_jobs_hash_seed_or_cache(installed):
    runs = []
    for seed, flags in enumerate((["-j1", "--no-cache"], ["-j2", "--cache-dir", "c"], ["-j1", "--cache-dir", "c"])):
        arguments = ["opt", SAMPLES, "-o", f"out{seed}", "--bind", "auto", "--allow", "subgroups", "--explain", "-q"]
        done = predraw(*arguments, *flags, env={**installed, "PYTHONHASHSEED": str(seed)})
        runs.append((done.returncode, done.stderr, tree(f"out{seed}")))
    assert runs[0] == runs[1] == runs[2]
    assert runs[0][0] == 0 and "big_table.comp.tables.bin" in runs[0][2]


@pytest.mark.parametrize("options", [{"cache": False}, {"cache": False, "jobs": 2}, {}])
def test_identical_inputs_are_done_once_and_each_gets_its_own_names(options):
    Path("in").mkdir()
    names = ["a.spv", "b.spv", "c.spv"]
    for name in names:
        Path("in", name).write_bytes(sample("divide.comp"))
    assert reused("in", "out", bind="auto", **options) == 2
    for name in names:
        alone = optimize(sample("divide.comp"), name=name, bind="auto")
        expected = {**alone.modules, **alone.files, f"{name}.json": alone.manifest.to_json().encode()}
        assert expected.items() <= tree("out").items()
    assert len(entries(os.environ["PREDRAW_CACHE_DIR"])) == (0 if options else 1)


def test_the_key_covers_the_input_the_flags_and_the_target_file(shaders):
    Path("mine.toml").write_text('format = 1\nextends = "generic"')
    assert [reused(shaders, "out", target="mine.toml") for _ in range(2)] == [0, 2]
    assert reused(shaders, "out", target="mine.toml", cache=False) == 0
    assert reused(shaders, "out", target="mine.toml", exact=True) == 0
    Path("in/table.comp.spv").write_bytes(table_shader(1))
    assert reused(shaders, "out", target="mine.toml") == 1
    Path("mine.toml").write_text('format = 1\nextends = "apple-m1"')
    assert reused(shaders, "out", target="mine.toml") == 0


def test_the_key_covers_the_code_but_not_its_place(installed, shaders):
    def summary(environment):
        return predraw("opt", shaders, "-o", "out", "-j1", "--cache-dir", "c", env=environment).stderr

    assert "reused" not in summary(installed)
    shutil.copytree(Path(installed["PYTHONPATH"], "predraw"), "copy/predraw")
    assert "2 reused" in summary({**installed, "PYTHONPATH": "copy"})
    with open("copy/predraw/passes/order.py", "a") as source:
        source.write("# edited\n")
    assert "reused" not in summary({**installed, "PYTHONPATH": "copy"})


def test_one_file_uses_the_cache_only_when_asked(shaders):
    assert [reused("in/table.comp.spv", "a.spv") for _ in range(2)] == [0, 0]
    assert [reused("in/table.comp.spv", "a.spv", cache=True) for _ in range(2)] == [0, 1]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-9] + b"x" * 9])
def test_a_damaged_entry_is_a_miss_and_is_mended(shaders, damage):
    reused(shaders, "expected", bind="auto", cache_dir="c")
    for entry in entries("c"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert [reused(shaders, "out", bind="auto", cache_dir="c") for _ in range(2)] == [0, 2]
    assert tree("out") == tree("expected")


def test_a_cache_that_cannot_be_written_is_no_error(shaders):
    Path("file").write_text("")
    assert reused(shaders, "out", cache_dir="file") == 0


def test_an_entry_holds_the_whole_result_and_only_for_its_pipeline():
    cache, pipeline = ResultCache(Store(Path("c"), None)), Pipeline((Stage(sample("divide.comp")),))
    result = attempt(pipeline, check_options({"bind": "auto", "explain": True, "passes": "preamble"}))
    assert result.preamble and result.buffers and result.stages[0].explanation
    assert cache.find_or_make(pipeline, "options", lambda: result) == (result, False)
    assert cache.find(pipeline, "options") == result
    assert cache.find(pipeline._replace(layout=Layout(2)), "options") is None


def test_an_entry_that_is_not_data_is_a_miss(monkeypatch):
    monkeypatch.setattr(Store, "load", lambda *_: pickle.dumps(os.getcwd))
    assert ResultCache(Store(Path("c"), None)).find(Pipeline((Stage(plain_shader()),)), "options") is None


def test_a_known_layout_puts_the_grants_in_the_next_set():
    result = attempt(Pipeline((Stage(table_shader()),), layout=Layout(3)), check_options({"bind": "auto"}))
    assert [buffer.place[:2] for buffer in result.buffers] == [(3, 0)]


def test_builds_can_share_a_cache(installed):
    write_variants("in", 20)
    builds = [start(installed, "in", "-o", f"out{at}", "-j1", "--bind", "auto", "--cache-dir", "c") for at in range(3)]
    assert [build.communicate() and build.returncode for build in builds] == [0, 0, 0]
    assert tree("out0") == tree("out1") == tree("out2")
    assert len(entries("c")) == 20


@pytest.mark.parametrize(("stop", "jobs"), [(signal.SIGINT, "-j2"), (signal.SIGTERM, "-j2"), (signal.SIGTERM, "-j1")])
def test_an_interrupted_batch_leaves_whole_files_and_resumes(installed, stop, jobs):
    write_variants("in", 60)
    arguments = ["in", "-o", "out", jobs, "--bind", "auto", "--cache-dir", "c"]
    batch = start(installed, *arguments)
    wait_for_output(batch)
    workers = psutil.Process(batch.pid).children()
    os.killpg(batch.pid, stop) if stop == signal.SIGINT else batch.send_signal(stop)
    assert (batch.communicate()[1], batch.returncode) == ("", 128 + stop)
    assert not any(worker.is_running() for worker in workers)
    partial, done = tree("out"), len(entries("c"))
    assert 0 < done < 60
    assert f"; {done} reused" in predraw("opt", *arguments, env=installed).stderr
    assert partial.items() < tree("out").items()
    assert len(tree("out")) == 3 * 60


def test_a_worker_that_is_killed_costs_no_shader(installed):
    write_variants("in", 40)
    Path("in/plain.spv").write_bytes(plain_shader())
    batch = start(installed, "in", "-o", "out", "-j2", "--bind", "auto", "--no-cache")
    wait_for_output(batch)
    psutil.Process(batch.pid).children()[0].kill()
    assert batch.communicate()[1] == "41 shaders: 40 optimized (tables 40), 1 unchanged\n"
