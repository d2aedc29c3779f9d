"""Runs functions in another process, so that a driver that crashes or hangs costs one call and not the batch.

    with Worker(lavapipe_launch({"LP_NATIVE_VECTOR_WIDTH": "128"})) as worker:
        outputs = worker.call(run_shader, spirv, inputs, time_limit=10)

The function must be importable by name, and its arguments and result must pickle. The process lives from call to
call, so a function keeps its Vulkan device in a `functools.cache`.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import IO, NamedTuple, Self, TypeVar, TypeVarTuple, cast

from predraw.support.errors import PredrawError

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

# The worker takes its parent's import path, as a loader in front of Python may hide the virtual environment.
_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[1:]; from predraw.support.worker import serve; serve()"
_LOG_TAIL_BYTES = 2000


class Launch(NamedTuple):
    """How to start a worker: the words before Python's path, and the whole environment. The default is plainly."""

    loader: tuple[str, ...] = ()
    environment: Mapping[str, str] | None = None


class WorkerLost(PredrawError):
    """The process died during a call. The next call starts another."""


class WorkerTimedOut(WorkerLost):
    """A call ran past its time limit, and its process was killed."""


class Worker:
    """One process, started by the first call. It takes one call at a time: give each thread a worker of its own."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._process: _Process | None = None

    def call(
        self, function: Callable[[*_Arguments], _Result], *arguments: *_Arguments, time_limit: float | None = None
    ) -> _Result:
        """Return `function(*arguments)`, or raise what it raised. `time_limit` is in seconds."""
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        process = self._process = self._process or _Process(self._launch)
        try:
            result, error = process.exchange(request, time_limit)
        except BaseException:
            self.close()
            raise
        if error is not None:
            raise error
        return cast(_Result, result)

    @property
    def running(self) -> bool:
        """Whether the next call will find the state that earlier ones left."""
        return self._process is not None

    def last_message(self) -> str:
        """The last line that the latest call printed, which is where a driver says why it refused."""
        return self._process.last_message() if self._process else ""

    def interrupt(self) -> None:
        """From any thread, make the call in progress raise `WorkerLost`."""
        if process := self._process:
            process.kill()

    def close(self) -> None:
        """End the process. The next call starts another."""
        process, self._process = self._process, None
        if process is not None:
            process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Process:
    def __init__(self, launch: Launch) -> None:
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._child = subprocess.Popen(
            [*launch.loader, sys.executable, "-c", _BOOTSTRAP, *sys.path],
            env=launch.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self._requests = cast(IO[bytes], self._child.stdin)
        self._replies = cast(IO[bytes], self._child.stdout)

    def exchange(self, request: bytes, time_limit: float | None) -> tuple[object, Exception | None]:
        self._log.seek(0)
        self._log.truncate()
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self.kill()

        with _alarm(time_limit, expire):
            try:
                pickle.dump(request, self._requests, pickle.HIGHEST_PROTOCOL)
                self._requests.flush()
                reply: tuple[object, Exception | None] | None = pickle.load(self._replies)
            except (EOFError, OSError, pickle.UnpicklingError):
                reply = None
                self._child.wait()
        if expired.is_set():
            raise WorkerTimedOut(f"the driver took more than {time_limit:g} seconds")
        if reply is None:
            raise WorkerLost(": ".join(filter(None, [f"the driver crashed ({self._fate()})", self.last_message()])))
        return reply

    def last_message(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1].strip() if lines else ""

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self.kill()
        self._child.wait()
        for file in (self._requests, self._replies, self._log):
            with contextlib.suppress(OSError):
                file.close()

    def _fate(self) -> str:
        status = self._child.returncode
        return (status < 0 and signal.strsignal(-status)) or f"exit status {status}"


@contextlib.contextmanager
def _alarm(seconds: float | None, ring: Callable[[], None]) -> Iterator[None]:
    if not seconds:
        # On busy cores, starting and joining a thread would leave the worker idle between short calls.
        yield
        return
    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), ring)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
    timer.join()


def serve() -> None:
    """The worker's side: answer calls until the parent goes away."""
    # Drivers print to standard output, so the replies need a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(requests,), daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(requests.get())
            reply = pickle.dumps((function(*arguments), None), pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            reply = _pickled_failure(error)
        replies.write(reply)
        replies.flush()


def _receive(requests: queue.SimpleQueue[bytes]) -> None:
    """Read on a thread, so that a worker stuck in a driver still ends when its parent is killed."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _pickled_failure(error: Exception) -> bytes:
    trace = "".join(traceback.format_exception(error))
    if not isinstance(error, PredrawError):
        error.add_note(f"In the worker:\n{trace}")
    try:
        reply = pickle.dumps((None, error))
        pickle.loads(reply)
    except Exception:
        return pickle.dumps((None, RuntimeError(trace)))
    return reply
