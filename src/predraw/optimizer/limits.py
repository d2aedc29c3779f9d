"""Holds a result against the size that the user prefers, and against what Vulkan guarantees of a device."""

from collections.abc import Iterator

from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Message, Result
from predraw.passes.settings import Binding, Grants, Settings

GUARANTEED_SETS = 4
GUARANTEED_PUSH_BYTES = 128
_ASKED_FOR = ("specialize", "fetches")
"""These run only on values or features that the user names. What `fetches` adds, the driver's compiler folds away."""


def within_size(pipeline: Pipeline, settings: Settings, result: Result) -> Result:
    """With `--prefer size`, the originals if they are smaller, unless the user asked for what made the modules grow."""
    paid = {name for stage in result.stages for name in stage.passes}
    if settings.prefer != "size" or not paid or not paid.isdisjoint({*settings.forced, *_ASKED_FOR}):
        return result
    growth = sum(map(len, result.modules)) - sum(len(stage.spirv) for stage in pipeline.stages)
    if growth <= 0:
        return result
    lines = [f"left alone: it would grow by {growth:,} bytes, and size is preferred"] * settings.explain
    return result.reverted(pipeline).with_notes((), [lines if stage.passes else [] for stage in result.stages])


def grant_warnings(pipeline: Pipeline, grants: Grants) -> Iterator[Message]:
    """Grants count even if unused, since applications make one layout for many shaders.

    Whoever knows the pipeline's real layout also knows the device, and checks its own limits.
    """
    if pipeline.layout is not None:
        return
    last_set = max((place.set for place in grants if isinstance(place, Binding)), default=0)
    if last_set >= GUARANTEED_SETS:
        need = f"set {last_set} needs {last_set + 1} descriptor sets, and Vulkan guarantees only {GUARANTEED_SETS}"
        yield Message(
            f"{need}; check maxBoundDescriptorSets, or --bind a lower set", tuple(range(len(pipeline.stages)))
        )
    if (push := grants.push) and sum(push) > GUARANTEED_PUSH_BYTES:
        need = f"--push {push.offset}:{push.size} needs {sum(push)} bytes of push constants"
        yield Message(f"{need}, and Vulkan guarantees only {GUARANTEED_PUSH_BYTES}; check maxPushConstantsSize")
