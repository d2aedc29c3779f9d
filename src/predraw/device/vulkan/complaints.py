"""Listens for a driver's own words on why a call failed. Release builds of Mesa tell only a debug messenger."""

import re
from typing import Any

from predraw.device.vulkan.binding import NULL, ffi, make, text, vk

EXTENSION = "VK_EXT_debug_utils"
"""The Vulkan loader itself provides it, whatever the driver."""

_ERROR = vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT
_complaints: list[str] = []


def listen(instance: Any) -> None:
    """Collect the instance's errors from now on. It must have `EXTENSION` enabled."""
    function = "vkCreateDebugUtilsMessengerEXT"
    info = make(
        "VkDebugUtilsMessengerCreateInfoEXT",
        messageSeverity=_ERROR | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
        messageType=vk.VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        pfnUserCallback=_CALLBACK,
    )
    create = ffi.cast(f"PFN_{function}", vk.lib.vkGetInstanceProcAddr(instance, function.encode()))
    create(instance, info, NULL, ffi.new("VkDebugUtilsMessengerEXT*"))


def take_complaint() -> str:
    """The first error since the last call, as one line. Later ones tend to be its consequences."""
    first = _complaints[0] if _complaints else ""
    _complaints.clear()
    return " ".join(re.sub(r"\(?VK_ERROR_\w+\)?$", "", first).split())[:300]


def _record(severity: int, _kinds: int, data: Any, _context: Any) -> int:
    message = text(data.pMessage)
    # Mesa gives the reason for a result code as a warning.
    if severity == _ERROR or "VK_ERROR_" in message:
        _complaints.append(message)
    return 0


_CALLBACK = ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT", _record)
