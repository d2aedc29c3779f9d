"""Runs the user's command as if predraw were not in between: with our input, output and signals."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from predraw.support.files import StrPath

_PASSED_ON = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


class Ending(NamedTuple):
    status: int
    """As a shell gives it: 128 plus the number of a signal that killed the command."""
    was_interrupted: bool
    """The user asked predraw to stop, whatever the command made of that."""


def run_command(command: Sequence[StrPath], variables: Mapping[str, str]) -> Ending:
    """With `variables` added to the environment. A signal is the command's to act on, and predraw waits for its end."""
    received: list[int] = []
    children: list[subprocess.Popen[bytes]] = []

    def pass_on(number: int, _: object) -> None:
        received.append(number)
        if children and not _came_from_terminal(number):
            children[0].send_signal(number)

    with _handling_signals(pass_on):
        child = subprocess.Popen(command, env={**os.environ, **variables}, close_fds=False)
        early = received.copy()
        children.append(child)
        for number in early:
            child.send_signal(number)
        code = child.wait()
    return Ending(code if code >= 0 else 128 - code, bool({*received} - {signal.SIGUSR1, signal.SIGUSR2}))


@contextlib.contextmanager
def _handling_signals(handler: "signal._HANDLER") -> Iterator[None]:
    is_allowed = threading.current_thread() is threading.main_thread()
    # A signal that is ignored, as under nohup, stays so for the command only if we leave it alone.
    numbers = [number for name in _PASSED_ON if signal.getsignal(number := signal.Signals[name]) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in numbers if is_allowed}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)


def _came_from_terminal(number: int) -> bool:
    """A terminal sends its keys' signals to the command too, and many programs take a second Ctrl-C as "abort"."""
    if number in (signal.SIGINT, signal.SIGQUIT):
        with contextlib.suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
