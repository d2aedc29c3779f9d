"""Asks a driver what it made of a pipeline, through `VK_KHR_pipeline_executable_properties`."""

import functools
import math
from typing import Any

from predraw.device.vulkan.binding import enumerate_all, make, text
from predraw.device.vulkan.device import Device

_MEMBER_BY_FORMAT = ("b32", "i64", "u64", "f64")


def pipeline_statistics(device: Device, pipeline: Any, stage_bit: int) -> dict[str, float]:
    """The statistics of the stage's first executable, then those of its others, as in `SIMD16: Instructions`."""
    executables = _executables(device, pipeline)
    statistics: dict[str, float] = {}
    for index, executable in enumerate(executables):
        if not executable.stages & stage_bit:
            continue
        own = _executable_statistics(device, pipeline, index)
        name = text(executable.name)
        if statistics:
            label = name.split()[0] if name.startswith("SIMD") else name
            own = {f"{label}: {statistic}": value for statistic, value in own.items()}
        elif text(executable.description).startswith("SIMD"):
            # Where the compiler picks the width, an instruction count means little without it.
            own["SIMD width"] = executable.subgroupSize
        statistics |= own
    return statistics


def first_executable(device: Device, pipeline: Any, stage_bit: int) -> int:
    executables = _executables(device, pipeline)
    return next(index for index, executable in enumerate(executables) if executable.stages & stage_bit)


def _executables(device: Device, pipeline: Any) -> Any:
    info = make("VkPipelineInfoKHR", pipeline=pipeline)
    query = functools.partial(device.call, "vkGetPipelineExecutablePropertiesKHR", device.handle, info)
    return enumerate_all("VkPipelineExecutablePropertiesKHR", query)


def _executable_statistics(device: Device, pipeline: Any, index: int) -> dict[str, float]:
    info = make("VkPipelineExecutableInfoKHR", pipeline=pipeline, executableIndex=index)
    query = functools.partial(device.call, "vkGetPipelineExecutableStatisticsKHR", device.handle, info)
    reported = enumerate_all("VkPipelineExecutableStatisticKHR", query)
    values = {text(item.name): getattr(item.value, _MEMBER_BY_FORMAT[item.format]) for item in reported}
    return {name: value for name, value in values.items() if math.isfinite(value)}
