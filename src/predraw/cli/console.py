"""Exit statuses, messages and the progress bar that all commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

FINDING = 1
BAD_INPUT = 2
INCONCLUSIVE = 3


def say(message: str) -> None:
    """Print a message on standard error, which keeps standard output free for results."""
    print(message, file=sys.stderr)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total). It draws a bar on a terminal, once there is more than one step."""
    bar = None

    def update(done: int, total: int) -> None:
        nonlocal bar
        if total < 2 or not sys.stderr.isatty():
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(description)
            bar.start()
        bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()
