"""Pairs a capture's modules with their optimized ones, and gives each pair the values to be verified with."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from predraw.layer.capture_format import CapturedPipeline, read_capture
from predraw.layer.index_names import PLAN_INDEX
from predraw.layer.plan_format import PlannedVariant, read_plan
from predraw.layer.variants import GuardWord
from predraw.spirv.interface import Place
from predraw.verifier.request import PUSH


class Comparand(NamedTuple):
    """The paths are inside the two folders."""

    original: str
    optimized: str
    buffers: dict[Place, bytes]


def comparands(capture: Path, optimized: Path) -> Iterator[Comparand]:
    """In a plan, each stage that a variant changes. In any other folder, each module of the same name."""
    is_plan = (optimized / PLAN_INDEX).is_file()
    planned = {pipeline.name: pipeline.variants for pipeline in read_plan(optimized).pipelines} if is_plan else {}
    for pipeline in read_capture(capture).pipelines:
        namesakes = PlannedVariant(pipeline.name, tuple(stage.name for stage in pipeline.stages))
        for variant in planned.get(pipeline.name, [namesakes]):
            buffers = _buffers(pipeline, variant.push_guard + variant.checks)
            for stage in pipeline.stages:
                if stage.name in variant.stages:
                    yield Comparand(pipeline.path_of(stage), variant.path_of(stage.name), buffers)


def _buffers(pipeline: CapturedPipeline, guard: Sequence[GuardWord]) -> dict[Place, bytes]:
    """The values of a real draw, with those that the variant was made for."""
    buffers = {(buffer.set, buffer.binding): buffer.words for buffer in pipeline.buffers if buffer.element == 0}
    pushed = [push_set.words for push_set in pipeline.push.sets] or [pipeline.push.words] * bool(pipeline.push.words)
    if pushed:
        push_guard = [word for word in guard if word.place is None]
        buffers[PUSH] = next((words for words in pushed if _written(words, push_guard) == words), pushed[0])
    return {place: _written(data, [word for word in guard if _place(word) == place]) for place, data in buffers.items()}


def _place(word: GuardWord) -> Place | None:
    return PUSH if word.place is None else None if word.place[2] else word.place[:2]


def _written(data: bytes, words: Sequence[GuardWord]) -> bytes:
    bits = int.from_bytes(data, "little")
    for offset, value, _, mask in (word for word in words if word.offset + 4 <= len(data)):
        mask &= 0xFFFFFFFF
        bits = bits & ~(mask << 8 * offset) | (value & mask) << 8 * offset
    return bits.to_bytes(len(data), "little")
