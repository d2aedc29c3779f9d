"""What a captured pipeline's variants may use, going by its real layout and by what the program enabled."""

from typing import Any

from predraw.host.manifest import PUSH_CONSTANTS
from predraw.layer.capture_format import STAGE_BITS, CapturedPipeline, Device
from predraw.optimizer.result import Result
from predraw.passes.settings import Binding

USERS_OPTIONS = (
    "target", "passes", "prefer", "exact", "fast_math", "preamble_inputs", "explain", "tune", "verify",
    "invariant_position", "guard", "device",
)  # fmt: skip
"""The options of `opt` that apply to a capture. The others describe an engine, and the layer is the engine here."""
_VULKAN_1_1 = 1 << 22 | 1 << 12
_FEATURES = {"storage8": "storageBuffer8BitAccess", "storage16": "storageBuffer16BitAccess"}
_BASIC, _BALLOT, _QUAD = 0x1, 0x8, 0x80
_SUBGROUP_OPERATIONS = {"compute": _BASIC | _BALLOT, "fragment": _BASIC | _QUAD}
# Vulkan's descriptor types, plain and with a dynamic offset.
_BUFFER_TYPES = {"uniform-buffer": (6, 8), "storage-buffer": (7, 9)}


def granted_options(pipeline: CapturedPipeline, device: Device, asked: dict[str, Any]) -> dict[str, Any]:
    """The options of `opt` that the capture decides. `asked` has the user's."""
    options: dict[str, Any] = {
        # The layer adds one set after the program's own. Push ranges cannot grow: layouts would be incompatible.
        "bind": f"{len(pipeline.sets)}:0" if pipeline.extra_set else None,
        "preamble": "spirv",
        "allow": [name for name, feature in _FEATURES.items() if feature in device.features],
        # Originals and variants mix within a frame, and must agree on every depth.
        "invariant_position": True,
        # Vulkan wants a valid descriptor for every binding that is not late, and only those are inputs.
        "fully_bound": True,
    }
    if _has_subgroups(pipeline, device):
        options["allow"].append("subgroups")
    uniforms = {f"{set}:{number}": late for (set, number), late in _bindings(pipeline, "uniform-buffer").items()}
    if asked.get("passes") is None:
        # A draw keeps its original if one input cannot be read, and then gains nothing from the rest.
        uniforms |= {place: True for place, draws in pipeline.unreadable.items() if pipeline.is_most(draws)}
    if asked.get("preamble_inputs") is None and any(uniforms.values()):
        options["preamble_inputs"] = ["push", *(place for place, is_barred in uniforms.items() if not is_barred)]
    return options


def obstacle(result: Result, pipeline: CapturedPipeline, device: Device) -> str | None:
    """Why the layer could not give these modules what they need."""
    for buffer in result.buffers:
        is_uniform = isinstance(buffer.place, Binding) and buffer.place.is_uniform
        limit = "maxUniformBufferRange" if is_uniform else "maxStorageBufferRange"
        if len(buffer.data) > device.limits.get(limit, len(buffer.data)):
            return f"its {buffer.role} are past the device's {limit}"
    for source in result.preamble.description.inputs if result.preamble else ():
        is_late = _bindings(pipeline, source.descriptor).get((source.set or 0, source.binding or 0), True)
        if is_late and source.descriptor != PUSH_CONSTANTS:
            place = "" if source.set is None else f" at {source.set}:{source.binding}"
            return f"the layer cannot read the {source.descriptor}{place} before the draw"
    return None


def _bindings(pipeline: CapturedPipeline, descriptor: str) -> dict[tuple[int, int], bool]:
    """The layout's buffers of one kind, and whether each may be bound late."""
    return {
        (number, binding.binding): binding.late
        for number, layout in enumerate(pipeline.sets)
        for binding in layout.bindings
        if binding.type in _BUFFER_TYPES.get(descriptor, ())
    }


def _has_subgroups(pipeline: CapturedPipeline, device: Device) -> bool:
    stages, operations = (device.limits.get(f"subgroupSupported{kind}", 0) for kind in ("Stages", "Operations"))
    return device.api_version >= _VULKAN_1_1 and any(
        stage.name == name and stages & STAGE_BITS[name] and operations & needed == needed
        for stage in pipeline.stages
        for name, needed in _SUBGROUP_OPERATIONS.items()
    )
