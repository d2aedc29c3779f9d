"""A capture: the pipelines that a program drew with, what they cost, and the values that they got.

Each stage is a plain module, `NAME/STAGE.spv`, with its specialization written in as the defaults. So whatever reads a
folder of shaders reads a capture, and sees the code that ran.
"""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from predraw.layer.documents import MAX_DOCUMENT_BYTES, Hash, HexBytes, InnerPath, encode_document, replace_files
from predraw.layer.index_names import CAPTURE_INDEX
from predraw.layer.values import BufferValues, PushValues
from predraw.support.documents import parse_json, read_bounded
from predraw.support.errors import PredrawError, errors_about
from predraw.support.schema import Count, from_json

FORMAT = 1
STAGE_BITS = {
    "vertex": 1 << 0,
    "tessellation-control": 1 << 1,
    "tessellation-evaluation": 1 << 2,
    "geometry": 1 << 3,
    "fragment": 1 << 4,
    "compute": 1 << 5,
    "task": 1 << 6,
    "mesh": 1 << 7,
}
"""Vulkan's `VkShaderStageFlagBits`."""
_STAGE_NAMES = {bit: name for name, bit in STAGE_BITS.items()}


class Device(NamedTuple):
    id: Hash
    name: str
    vendor_id: Count
    device_id: Count
    driver_version: Count
    api_version: Count
    """The one that the program can use."""
    extensions: tuple[str, ...]
    features: tuple[str, ...]
    """Those that the program enabled. They and the limits have Vulkan's names."""
    limits: Mapping[str, int]
    unreviewed: tuple[str, ...] = ()
    """Enabled extensions that the layer does not know. With any, it swaps nothing."""


class CapturedStage(NamedTuple):
    key: Hash
    """How the layer knows this stage."""
    stage: Count
    """One of `STAGE_BITS`."""
    module: Hash
    """The SHA-256 of the module as the program gave it."""
    entry_point: str
    specialization: Mapping[str, HexBytes]
    """By the constants' ids."""
    subgroup_size: Count = 0
    """The size that the program required, if it did."""

    @property
    def name(self) -> str:
        return _STAGE_NAMES.get(self.stage, f"stage-{self.stage}")


class LayoutBinding(NamedTuple):
    binding: Count
    type: Count
    """A `VkDescriptorType`."""
    count: Count  # type: ignore[assignment]
    stages: Count
    late: bool = False
    """Its descriptors may change after a draw is recorded, so the layer cannot know what the draw reads."""


class SetLayout(NamedTuple):
    bindings: tuple[LayoutBinding, ...]
    push: bool = False


class PushConstantRange(NamedTuple):
    stages: Count
    offset: Count
    size: Count


class CapturedPipeline(NamedTuple):
    """The counts and the time are totals for the whole run. A dispatch counts as a draw."""

    id: Hash
    """Of its stages and layout. It is the same in every run, and on every device."""
    kind: str
    source: str
    stages: tuple[CapturedStage, ...]
    sets: tuple[SetLayout, ...]
    push_ranges: tuple[PushConstantRange, ...]
    extra_set: bool
    """Whether the layout has room for one more set, which is where tables and a preamble's results go."""
    name: InnerPath = ""
    """Its folder: the short id, with a number after it if several devices drew with it."""
    device: Hash = ""
    draws: Count = 0
    vertices: Count = 0
    workgroups: Count = 0
    invocations: Mapping[str, Count] = {}
    """Of the `vertex`, `fragment` and `compute` stages. It is empty if the device could not count them."""
    gpu_ns: Count = 0
    buffers: tuple[BufferValues, ...] = ()
    push: PushValues = PushValues()
    without_prologue: Count = 0
    """The draws that no preamble could have run for, such as those in secondary command buffers."""
    unreadable: Mapping[str, Count] = {}
    """By `SET:BINDING`, the draws whose uniform buffer a preamble could not have read, as after a write to it."""

    def is_most(self, draws: int) -> bool:
        return 2 * draws > self.draws

    def path_of(self, stage: CapturedStage) -> str:
        return f"{self.name}/{stage.name}.spv"


class Capture(NamedTuple):
    devices: tuple[Device, ...]
    pipelines: tuple[CapturedPipeline, ...]
    """The one that took the most time is first."""
    submissions: Count = 0
    presents: Count = 0

    def check(self) -> None:
        devices = {device.id for device in self.devices}
        if len({pipeline.name for pipeline in self.pipelines} - {""}) < len(self.pipelines):
            raise ValueError("each pipeline must have a name of its own")
        for pipeline in self.pipelines:
            if pipeline.device not in devices:
                raise ValueError(f"the device of the pipeline {pipeline.id} is not listed")
            if not 0 < len({stage.stage for stage in pipeline.stages}) == len(pipeline.stages):
                raise ValueError(f"the pipeline {pipeline.id} must have stages, and each only once")

    def device_of(self, pipeline: CapturedPipeline) -> Device:
        return next(device for device in self.devices if device.id == pipeline.device)

    def shares(self) -> dict[str, float]:
        """Each pipeline's part of the time, by its name. Where the device has no timer, draws stand in for time."""
        is_timed = any(pipeline.gpu_ns for pipeline in self.pipelines)
        weights = {pipeline.name: pipeline.gpu_ns if is_timed else pipeline.draws for pipeline in self.pipelines}
        total = sum(weights.values()) or 1
        return {name: weight / total for name, weight in weights.items()}


def short_id(pipeline_id: str) -> str:
    """What people see of it."""
    return pipeline_id[:12]


def read_capture(folder: Path) -> Capture:
    with errors_about(path := folder / CAPTURE_INDEX):
        return from_json(Capture, parse_json(read_bounded(path, MAX_DOCUMENT_BYTES), "a capture", FORMAT))


def write_capture(folder: Path, capture: Capture, modules: Mapping[str, bytes]) -> None:
    """`modules` are by their paths in the folder. They replace those of an earlier capture there."""
    previous: list[str] = []
    with contextlib.suppress(PredrawError, OSError):
        previous = [old.path_of(stage) for old in read_capture(folder).pipelines for stage in old.stages]
    replace_files(folder, {**modules, CAPTURE_INDEX: encode_document(FORMAT, capture._asdict())}, previous)
