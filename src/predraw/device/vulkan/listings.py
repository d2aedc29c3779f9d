"""Counts the loops in a driver's listing of its code, for the drivers that have no statistic for them."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any

from predraw.device.vulkan.binding import enumerate_all, ffi, make, text, vk
from predraw.device.vulkan.device import Device

_NAK_BLOCK = re.compile(r"^block\S* (\d+) L\d+ \[([\d, ]+)\]", re.MULTILINE)


def _nir_loops(listing: str) -> int:
    return len(re.findall(r"^\s*(?:\w+ )?loop .*\{", listing, re.MULTILINE))


def _nak_loops(listing: str) -> int:
    """A loop's header is a block that has itself or a later block among its predecessors."""
    blocks = _NAK_BLOCK.findall(listing)
    return sum(max(map(int, predecessors.split(","))) >= int(number) for number, predecessors in blocks)


_COUNTERS: Mapping[str, tuple[str, Callable[[str], int]]] = {
    "radv": ("NIR Shader(s)", _nir_loops),
    "NVK": ("NAK assembly", _nak_loops),
}
"""By the driver's name: the listing's title, and how to read it."""


def capture_flag(device: Device) -> int:
    """The pipeline flag that `count_loops` needs. 0 if it cannot read this driver's listing."""
    is_known = device.adapter.driver.partition(" ")[0] in _COUNTERS
    return vk.VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR if is_known else 0


def count_loops(device: Device, pipeline: Any, executable: int) -> int | None:
    """None if the driver no longer has the listing."""
    title, count = _COUNTERS[device.adapter.driver.partition(" ")[0]]
    info = make("VkPipelineExecutableInfoKHR", pipeline=pipeline, executableIndex=executable)
    query = functools.partial(device.call, "vkGetPipelineExecutableInternalRepresentationsKHR", device.handle, info)
    listings = enumerate_all("VkPipelineExecutableInternalRepresentationKHR", query)
    for listing in listings:
        if text(listing.name) == title:
            listing.pData = characters = ffi.new("char[]", listing.dataSize + 1)
            query(ffi.new("uint32_t*", len(listings)), listings)
            return count(text(characters))
    return None
