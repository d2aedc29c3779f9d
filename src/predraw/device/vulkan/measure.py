"""Compiles one module, or the modules of one pipeline, on a device, and collects the driver's statistics."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from predraw.device.outcome import Outcome
from predraw.device.partners import partner_stages, patch_size
from predraw.device.vulkan import linking, listings, pipelines
from predraw.device.vulkan.binding import VulkanError
from predraw.device.vulkan.device import Device, Scope
from predraw.device.vulkan.executables import first_executable, pipeline_statistics
from predraw.device.vulkan.requirements import require_capabilities, require_workgroup
from predraw.spirv import Module, Op, UnsupportedModule, decode, encode
from predraw.spirv.reflection import EntryPoint, Reflection, reflect
from predraw.spirv.specialization import specialize
from predraw.spirv.stages import stage_name
from predraw.support.errors import PredrawError

_Values = Mapping[int | str, bool | int | float]


class _Shader(NamedTuple):
    spirv: bytes
    module: Module
    reflection: Reflection
    constants: dict[int, bytes]
    specialized: tuple[int | str, ...]

    @property
    def has_loops(self) -> bool:
        return any(function.find_all(Op.LoopMerge) for function in self.module.functions)


def measure(device: Device, modules: Sequence[bytes], values: _Values, *, is_linked: bool) -> list[Outcome]:
    """An outcome for each module. Unless they are linked, each entry point is compiled by itself."""
    shaders: list[_Shader] = []
    try:
        for spirv in modules:
            shaders.append(_read(spirv, values))
            _require_support(device, shaders[-1].reflection)
        entries = [entry for shader in shaders for entry in shader.reflection.entry_points]
        if is_linked and [entry.stage for entry in entries] != ["compute"]:
            return _measure_linked(device, shaders, entries)
        return [_measure_alone(device, shader) for shader in shaders]
    except PredrawError as error:
        specialized = tuple(key for shader in shaders for key in shader.specialized)
        failure = Outcome({}, str(error), not isinstance(error, VulkanError | UnsupportedModule), specialized)
    except IndexError:
        # Decoding leaves type rules to spirv-val, and walking such a type as a matrix of scalars runs off its end.
        failure = Outcome({}, "malformed: a type has parts of the wrong kind; spirv-val can say which", bad_input=True)
    return [failure] * len(modules)


def _read(spirv: bytes, values: _Values) -> _Shader:
    module = decode(spirv)
    if module.byte_order != "little":
        module.byte_order = "little"
        spirv = encode(module)
    constants, specialized = specialize(module, values)
    return _Shader(spirv, module, reflect(module), constants, specialized)


def _require_support(device: Device, reflection: Reflection) -> None:
    if "pipelineExecutableInfo" not in device.features:
        raise VulkanError("the driver lacks VK_KHR_pipeline_executable_properties, so it reports no statistics")
    if not reflection.entry_points:
        raise VulkanError("it is a library, with no entry point")
    for entry in reflection.entry_points:
        if entry.stage not in pipelines.STAGE_BITS:
            raise VulkanError(f"{entry.stage.replace('-', ' ')} shaders are not supported")
        require_workgroup(device, entry)
    require_capabilities(device, reflection.capabilities)


def _measure_alone(device: Device, shader: _Shader) -> Outcome:
    reflection, outcomes = shader.reflection, []
    for entry in reflection.entry_points:
        # Entry points that share a module may each give a binding a type of their own.
        descriptors = reflection.descriptors if len(reflection.entry_points) == 1 else entry.descriptors
        with Scope(device) as scope:
            layout = pipelines.create_layout(scope, descriptors, entry.push_constant_bytes)
            stages = [pipelines.create_stage(scope, shader.spirv, entry.name, entry.stage, shader.constants)]
            for partner in partner_stages(shader.module, entry):
                name = stage_name(partner.entry_points[0].model)
                stages.append(pipelines.create_stage(scope, encode(partner), "main", name, {}))
            stages.sort(key=lambda stage: int(stage.stage))
            flags, start = _capture_flags(device, [shader]), time.process_time()
            if entry.stage == "compute":
                pipeline = pipelines.create_compute_pipeline(scope, layout, stages[0], flags)
            else:
                pipeline = pipelines.create_library(scope, layout, stages, flags, patch_size(entry))
            outcomes.append(_collect(device, pipeline, shader, entry, time.process_time() - start))
    return _joined(shader, outcomes)


def _measure_linked(device: Device, shaders: Sequence[_Shader], entries: Sequence[EntryPoint]) -> list[Outcome]:
    linking.check_stages(entries)
    with Scope(device) as scope:
        descriptors = (descriptor for entry in entries for descriptor in entry.descriptors)
        layout = pipelines.create_layout(scope, descriptors, max(entry.push_constant_bytes for entry in entries))
        stages = [
            pipelines.create_stage(scope, shader.spirv, entry.name, entry.stage, shader.constants)
            for shader in shaders
            for entry in shader.reflection.entry_points
        ]
        stages.sort(key=lambda stage: int(stage.stage))
        start = time.process_time()
        pipeline = linking.create_linked(scope, layout, stages, entries, _capture_flags(device, shaders))
        seconds = (time.process_time() - start) / len(entries)
        return [
            _joined(shader, [_collect(device, pipeline, shader, entry, seconds) for entry in own])
            for shader in shaders
            if (own := shader.reflection.entry_points)
        ]


def _capture_flags(device: Device, shaders: Sequence[_Shader]) -> int:
    has_loops = any(shader.has_loops for shader in shaders)
    return pipelines.CAPTURE_STATISTICS | (listings.capture_flag(device) if has_loops else 0)


def _collect(device: Device, pipeline: Any, shader: _Shader, entry: EntryPoint, seconds: float) -> Outcome:
    stage_bit = pipelines.STAGE_BITS[entry.stage]
    if not (statistics := pipeline_statistics(device, pipeline, stage_bit)):
        raise VulkanError("the driver reported no statistics")
    loops: int | None = None
    if not shader.has_loops:
        loops = 0
    elif listings.capture_flag(device):
        loops = listings.count_loops(device, pipeline, first_executable(device, pipeline, stage_bit))
    return Outcome(
        statistics, driver_seconds=seconds, loops=int(statistics["Loops"]) if "Loops" in statistics else loops
    )


def _joined(shader: _Shader, outcomes: Sequence[Outcome]) -> Outcome:
    """The first entry point's statistics, then any others' under names such as `shadow (vertex): VGPRs`."""
    statistics = dict(outcomes[0].statistics)
    for entry, outcome in zip(shader.reflection.entry_points[1:], outcomes[1:], strict=True):
        statistics |= {f"{entry.name} ({entry.stage}): {name}": value for name, value in outcome.statistics.items()}
    counts = [outcome.loops for outcome in outcomes if outcome.loops is not None]
    return Outcome(
        statistics,
        specialized=shader.specialized,
        driver_seconds=sum(outcome.driver_seconds for outcome in outcomes),
        loops=sum(counts) if len(counts) == len(outcomes) else None,
    )
