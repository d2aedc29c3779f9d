"""`predraw capture`: record a Vulkan program's pipelines while it runs."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from predraw.build.paths import named_path
from predraw.layer.capture_format import Device, write_capture
from predraw.layer.documents import check_folder
from predraw.layer.index_names import CAPTURE_INDEX
from predraw.layer.recording import merge_records, specialized_modules
from predraw.layer.run_report import PipelineReport, captured_pipelines
from predraw.layer.watching import check_command, watch
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath


class EmptyCapture(PredrawError):
    """The command ran, and no draw was seen. `status` is the command's exit status."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class CaptureResult:
    """What was captured. The pipeline that took the most time is first."""

    status: int
    """The command's exit status, or 128 plus the number of the signal that killed it."""
    was_interrupted: bool
    """It was stopped with Ctrl-C, or with a signal to predraw."""
    device: str
    pipelines: tuple[PipelineReport, ...]
    warnings: tuple[str, ...]


def capture(
    command: Sequence[StrPath], output: StrPath, *, on_step: Callable[[str], None] | None = None
) -> CaptureResult:
    """Run `command`, with this process's input and output, and write its capture to the folder `output`.

    A command that fails or is stopped still gives a capture of what it drew. If it drew nothing, this raises
    `EmptyCapture` and writes nothing. `on_step` is called with a line of progress before a step that takes long.
    """
    folder = named_path(output, "the capture")
    check_command(command)
    check_folder(folder, CAPTURE_INDEX, "a capture")
    with watch(command, "capture", b"", on_step) as (ending, records, scratch):
        if cause := records.why_empty():
            failure = f"ended with status {ending.status}, and " if ending.status else ""
            raise EmptyCapture(f"nothing was captured: {os.fspath(command[0])} {failure}{cause}", ending.status)
        captured = merge_records(records)
        write_capture(folder, captured, specialized_modules(captured, scratch))
    devices = captured.devices
    return CaptureResult(*ending, device_names(devices), captured_pipelines(captured), device_warnings(devices))


def device_names(devices: Sequence[Device]) -> str:
    return ", ".join(dict.fromkeys(device.name for device in devices))


def device_warnings(devices: Sequence[Device]) -> tuple[str, ...]:
    return tuple(
        f"the layer swaps nothing on {device.name}, since it does not know {', '.join(device.unreviewed)}"
        for device in devices
        if device.unreviewed
    )
