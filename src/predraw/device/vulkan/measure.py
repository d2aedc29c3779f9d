"""Compiles one module on a device, and collects the driver's statistics."""

import time
from collections.abc import Mapping

from predraw.device.outcome import Outcome
from predraw.device.partners import partner_stages, patch_size
from predraw.device.vulkan import pipelines
from predraw.device.vulkan.binding import VulkanError
from predraw.device.vulkan.device import Device, Scope
from predraw.device.vulkan.executables import pipeline_statistics
from predraw.device.vulkan.requirements import require_capabilities, require_workgroup
from predraw.spirv import Module, UnsupportedModule, decode, encode
from predraw.spirv.reflection import EntryPoint, Reflection, reflect
from predraw.spirv.specialization import specialize
from predraw.spirv.stages import stage_name
from predraw.support.errors import PredrawError


def measure(device: Device, spirv: bytes, values: Mapping[int | str, bool | int | float]) -> Outcome:
    """The first entry point's statistics, then any others' under names such as `shadow (vertex): VGPRs`."""
    statistics: dict[str, float] = {}
    specialized: tuple[int | str, ...] = ()
    seconds = 0.0
    try:
        module = decode(spirv)
        if module.byte_order != "little":
            module.byte_order = "little"
            spirv = encode(module)
        constants, specialized = specialize(module, values)
        reflection = reflect(module)
        _require_support(device, reflection)
        for index, entry in enumerate(reflection.entry_points):
            own, spent = _compile(device, spirv, module, reflection, entry, constants)
            prefix = f"{entry.name} ({entry.stage}): " if index else ""
            statistics |= {prefix + name: value for name, value in own.items()}
            seconds += spent
    except PredrawError as error:
        return Outcome({}, str(error), not isinstance(error, VulkanError | UnsupportedModule), specialized)
    except IndexError:
        # Decoding leaves type rules to spirv-val, and walking such a type as a matrix of scalars runs off its end.
        return Outcome({}, "malformed: a type has parts of the wrong kind; spirv-val can say which", bad_input=True)
    return Outcome(statistics, specialized=specialized, driver_seconds=seconds)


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


def _compile(
    device: Device, spirv: bytes, module: Module, reflection: Reflection, entry: EntryPoint, constants: dict[int, bytes]
) -> tuple[dict[str, float], float]:
    """An entry point's statistics, and the CPU time that the driver took to compile it."""
    # Entry points that share a module may each give a binding a type of their own.
    descriptors = reflection.descriptors if len(reflection.entry_points) == 1 else entry.descriptors
    with Scope(device) as scope:
        layout = pipelines.create_layout(scope, descriptors, entry.push_constant_bytes)
        stages = [pipelines.create_stage(scope, spirv, entry.name, entry.stage, constants)]
        for partner in partner_stages(module, entry):
            name = stage_name(partner.entry_points[0].model)
            stages.append(pipelines.create_stage(scope, encode(partner), "main", name, {}))
        stages.sort(key=lambda stage: int(stage.stage))
        start = time.process_time()
        if entry.stage == "compute":
            pipeline = pipelines.create_compute_pipeline(scope, layout, stages[0], pipelines.CAPTURE_STATISTICS)
        else:
            pipeline = pipelines.create_library(scope, layout, stages, pipelines.CAPTURE_STATISTICS, patch_size(entry))
        seconds = time.process_time() - start
        statistics = pipeline_statistics(device, pipeline, pipelines.STAGE_BITS[entry.stage])
    if not statistics:
        raise VulkanError("the driver reported no statistics")
    return statistics, seconds
