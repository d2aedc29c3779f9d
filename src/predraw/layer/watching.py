"""Runs a command under the native layer."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from predraw.layer.building import is_built, layer_environment
from predraw.layer.process import Ending, run_command
from predraw.layer.records import Records, read_records
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath

Announce = Callable[[str], None]


class Watched(NamedTuple):
    ending: Ending
    records: Records
    folder: Path
    """Of the records, while they last."""


def check_command(command: Sequence[StrPath]) -> None:
    if sys.platform != "linux":
        raise PredrawError("the Vulkan layer needs Linux")
    if isinstance(command, str):
        raise TypeError("the command must be a sequence of words, not one string")
    if not command:
        raise PredrawError("there is no command to run; give it after --")
    if shutil.which(program := os.fspath(command[0])) is None:
        raise PredrawError(f"{program}: {'is not a program' if os.path.exists(program) else 'command not found'}")


@contextlib.contextmanager
def watch(
    command: Sequence[StrPath], mode: Literal["capture", "run", "compare"], plan: bytes, announce: Announce | None
) -> Iterator[Watched]:
    """`plan` is in the layer's own encoding, and empty for a capture."""
    if announce and not is_built():
        announce("Building the Vulkan layer, which is needed only once")
    # A process that outlives the command may still be writing there.
    with tempfile.TemporaryDirectory(prefix="predraw-", ignore_cleanup_errors=True) as scratch:
        folder, plan_path = Path(scratch, "records"), Path(scratch, "plan.bin")
        folder.mkdir()
        plan_path.write_bytes(plan)
        ending = run_command(command, layer_environment(mode, folder, plan_path if plan else None))
        yield Watched(ending, read_records(folder), folder)
