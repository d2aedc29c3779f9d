import os
import signal
import subprocess
import sys
import time

import pytest

from predraw.support.worker import Launch, Worker, WorkerLost, WorkerTimedOut


@pytest.fixture
def worker():
    with Worker(Launch(environment={**os.environ, "MARK": "here"})) as worker:
        yield worker


def test_calls_share_one_process_with_the_given_environment(worker):
    assert worker.call(os.getpid) == worker.call(os.getpid) != os.getpid()
    assert worker.call(os.getenv, "MARK") == "here"


def test_large_values_pass_and_printing_does_not_corrupt_replies(worker):
    assert worker.call(os.write, 1, b"noise\n") == 6
    assert worker.call(bytes.upper, b"a" * (1 << 22)) == b"A" * (1 << 22)


def test_an_exception_crosses_over_and_the_process_lives(worker):
    first = worker.call(os.getpid)
    with pytest.raises(ValueError, match="invalid literal"):
        worker.call(int, "x")
    assert worker.call(os.getpid) == first


def test_a_crash_gives_the_signal_and_last_words_and_the_next_call_works(worker):
    worker.call(os.write, 2, b"about an earlier shader\n")
    with pytest.raises(WorkerLost, match=r"crashed \(Aborted\)$"):
        worker.call(os.abort)
    with pytest.raises(WorkerLost, match=r"crashed \(exit status 3\): out of registers$"):
        worker.call(exec, "import os; os.write(2, b'hello\\nout of registers\\n'); os._exit(3)")
    assert worker.call(abs, -1) == 1


def test_a_hang_is_killed_and_the_next_call_works(worker):
    hung = worker.call(os.getpid)
    with pytest.raises(WorkerTimedOut, match=r"more than 0\.1 seconds"):
        worker.call(time.sleep, 1000, time_limit=0.1)
    with pytest.raises(ProcessLookupError):
        os.kill(hung, 0)
    assert worker.call(abs, -1) == 1


def test_a_busy_worker_ends_when_its_parent_is_killed(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    hang = f"import time; held = open({str(pipe)!r}, 'w'); time.sleep(1000)"
    script = f"from predraw.support.worker import *; Worker(Launch()).call(exec, {hang!r})"
    with subprocess.Popen([sys.executable, "-c", script]) as parent, pipe.open() as held:
        parent.send_signal(signal.SIGKILL)
        assert held.read() == ""
