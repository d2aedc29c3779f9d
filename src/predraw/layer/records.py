"""Reads what the native layer wrote while a program ran. Each `VkDevice` of each process has files of its own."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from predraw.layer.capture_format import CapturedPipeline, Device
from predraw.layer.values import BufferValues, PushValues
from predraw.support.schema import Count, from_json


class VariantTotals(NamedTuple):
    draws: Count = 0
    checked: Count = 0
    held: Count = 0


class PipelineTotals(NamedTuple):
    draws: Count = 0
    vertices: Count = 0
    workgroups: Count = 0
    measured_draws: Count = 0
    """The time and the invocations are those of only this many draws."""
    gpu_ns: Count = 0
    invocations: Mapping[str, Count] = {}
    without_prologue: Count = 0
    unreadable: Mapping[str, Count] = {}
    swapped: Count = 0
    not_swapped: Mapping[str, Count] = {}
    variants: tuple[VariantTotals, ...] = ()
    buffers: tuple[BufferValues, ...] = ()
    push: PushValues = PushValues()

    def for_all_draws(self, measured: int) -> int:
        return measured * self.draws // self.measured_draws if self.measured_draws else 0


class Totals(NamedTuple):
    submissions: Count = 0
    presents: Count = 0
    pipelines: Mapping[str, PipelineTotals] = {}


class Pair(NamedTuple):
    """Two neighbouring submissions of the same work. Each time is (with the originals, with the variants), in ns."""

    work: str
    frame: tuple[int, int]
    """Of the whole command buffer, with its prologue."""
    pipelines: Mapping[str, tuple[int, int]]


class DeviceRecords(NamedTuple):
    device: Device
    plan_state: str
    """What the layer made of the plan, such as `loaded` or `other-device`."""
    pipelines: Mapping[str, CapturedPipeline]
    totals: Totals
    pairs: tuple[Pair, ...]


class Records(NamedTuple):
    was_loaded: bool
    """Whether any process made a Vulkan instance with the layer."""
    devices: tuple[DeviceRecords, ...]

    def why_empty(self) -> str | None:
        """Why no draw was seen, as the rest of a sentence about the command."""
        if any(totals.draws for device in self.devices for totals in device.totals.pipelines.values()):
            return None
        if not self.was_loaded:
            return (
                "never loaded the layer: it does not use Vulkan, or it opens its driver without the Vulkan loader, "
                "or its Vulkan process does not inherit the environment"
            )
        return "submitted no draw or dispatch" if self.devices else "made a Vulkan instance, but no device"


def read_records(folder: Path) -> Records:
    devices = tuple(filter(None, map(_read_device, sorted(folder.glob("*.jsonl")))))
    return Records(bool(devices) or any(folder.glob("*.instance")), devices)


def _read_device(path: Path) -> DeviceRecords | None:
    with path.open(encoding="utf-8", errors="replace") as file:
        # A program that was killed may have written half of its last line.
        lines = (json.loads(line) for line in file if line.endswith("\n"))
        if (first := next(lines, None)) is None:
            return None
        pipelines, pairs = {}, []
        for line in lines:
            if line["record"] == "pipeline":
                pipelines[line["id"]] = from_json(CapturedPipeline, line)
            elif line["record"] == "pair":
                pairs.append(Pair(f"{first['id']}/{line['work']}", line["frame"], line["pipelines"]))
    totals_path = path.with_suffix(".totals.json")
    totals = from_json(Totals, json.loads(totals_path.read_bytes())) if totals_path.exists() else Totals()
    # A process that outlives the command may have added to the totals since its lines were read.
    known = {key: counts for key, counts in totals.pipelines.items() if key in pipelines}
    return DeviceRecords(
        from_json(Device, first), first["plan"], pipelines, totals._replace(pipelines=known), (*pairs,)
    )
