"""Buffers and images on the device, and the commands that fill them and read them back. For workers only."""

import functools
import math
import struct
from typing import Any

from predraw.device.vulkan.binding import NULL, VulkanError, ffi, make, vk
from predraw.device.vulkan.device import Device, Scope, call
from predraw.verifier.job import Buffer, Image

GENERAL: int = vk.VK_IMAGE_LAYOUT_GENERAL
BY_ADDRESS = 0x20000
"""`VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT`, which the `vulkan` package lacks, as it does the next."""
_MEMORY_BY_ADDRESS = 2
_TRANSFER_BUFFER = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
_TRANSFER_IMAGE = vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
_MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT


def format_number(name: str) -> int:
    return int(getattr(vk, f"VK_FORMAT_{name}"))


class Staging:
    """A buffer that the CPU can see. Shaders never use it, since it would be slow on a discrete GPU."""

    def __init__(self, scope: Scope, size: int) -> None:
        device = scope.device
        self.handle = scope.create("Buffer", size=size, usage=_TRANSFER_BUFFER)
        memory = _allocate(scope, "Buffer", self.handle, _MAPPABLE, vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
        address = ffi.new("void**")
        device.call("vkMapMemory", device.handle, memory, 0, size, 0, address)
        self.bytes = ffi.buffer(address[0], size)


class DeviceBuffer:
    def __init__(self, scope: Scope, model: Buffer, usage: int) -> None:
        self._device = scope.device
        self.size = len(model.data)
        # Robust access works in whole words, and Vulkan has no empty buffer.
        padded = max(4, self.size + -self.size % 4)
        self.staging = Staging(scope, padded)
        self.staging.bytes[:] = bytes(padded)
        self.handle = scope.create("Buffer", size=padded, usage=usage | _TRANSFER_BUFFER)
        has_address = bool(usage & BY_ADDRESS)
        _allocate(scope, "Buffer", self.handle, 0, vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, has_address)
        self.whole = make("VkDescriptorBufferInfo", buffer=self.handle, range=padded)
        self.view = model.format and scope.create(
            "BufferView", buffer=self.handle, format=format_number(model.format), range=padded
        )
        self._region = make("VkBufferCopy", size=padded)

    @functools.cached_property
    def address(self) -> int:
        info = make("VkBufferDeviceAddressInfo", buffer=self.handle)
        return int(self._device.call("vkGetBufferDeviceAddress", self._device.handle, info))

    def upload(self, commands: Any, data: bytes) -> None:
        self.staging.bytes[: self.size] = data
        self._device.call("vkCmdCopyBuffer", commands, self.staging.handle, self.handle, 1, self._region)

    def download(self, commands: Any) -> None:
        self._device.call("vkCmdCopyBuffer", commands, self.handle, self.staging.handle, 1, self._region)

    def read(self) -> bytes:
        return bytes(self.staging.bytes[: self.size])


class DeviceImage:
    """An image that stays in the general layout, which serves every use."""

    def __init__(self, scope: Scope, model: Image, usage: int) -> None:
        device = self._device = scope.device
        self._samples = model.samples
        self._is_depth = model.format.startswith("D")
        aspect = vk.VK_IMAGE_ASPECT_DEPTH_BIT if self._is_depth else vk.VK_IMAGE_ASPECT_COLOR_BIT
        is_cube = model.view.startswith("CUBE")
        shape = {
            "format": format_number(model.format),
            "imageType": getattr(vk, f"VK_IMAGE_TYPE_{'2D' if is_cube else model.view[:2]}"),
            "tiling": vk.VK_IMAGE_TILING_OPTIMAL,
            "usage": usage | _TRANSFER_IMAGE,
            "flags": vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT if is_cube else 0,
        }
        _require_image(device, model, *shape.values())
        self.handle = scope.create(
            "Image",
            **shape,
            extent=model.extent,
            mipLevels=model.levels,
            arrayLayers=model.layers,
            samples=model.samples,
        )
        _allocate(scope, "Image", self.handle, 0, vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
        self._all = make("VkImageSubresourceRange", aspectMask=aspect, levelCount=model.levels, layerCount=model.layers)
        self.view = scope.create(
            "ImageView",
            image=self.handle,
            viewType=getattr(vk, f"VK_IMAGE_VIEW_TYPE_{model.view}"),
            format=shape["format"],
            subresourceRange=self._all,
        )
        self._regions, size = ffi.new("VkBufferImageCopy[]", model.levels), 0
        for level, region in enumerate(self._regions):
            region.bufferOffset = size
            region.imageSubresource = (aspect, level, 0, model.layers)
            region.imageExtent = model.level_extent(level)
            size += math.prod(model.level_extent(level)) * model.layers * model.texel_bytes
        self.staging = Staging(scope, size)
        self._transition = make(
            "VkImageMemoryBarrier",
            dstAccessMask=vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT,
            newLayout=GENERAL,
            image=self.handle,
            subresourceRange=self._all,
        )

    def _discard(self, commands: Any) -> None:
        """Forget the contents, and enter the general layout."""
        every = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
        self._device.call("vkCmdPipelineBarrier", commands, every, every, 0, 0, NULL, 0, NULL, 1, self._transition)

    def upload(self, commands: Any, data: bytes) -> None:
        if self._samples > 1:
            self.clear(commands, data)
            return
        self._discard(commands)
        self.staging.bytes[:] = data
        regions = len(self._regions), self._regions
        self._device.call("vkCmdCopyBufferToImage", commands, self.staging.handle, self.handle, GENERAL, *regions)

    def clear(self, commands: Any, texel: bytes) -> None:
        self._discard(commands)
        if self._is_depth:
            depth = make("VkClearDepthStencilValue", depth=struct.unpack("<f", texel)[0])
            self._device.call("vkCmdClearDepthStencilImage", commands, self.handle, GENERAL, depth, 1, self._all)
        else:
            color = ffi.new("VkClearColorValue*", {"uint32": struct.unpack("<4I", texel)})
            self._device.call("vkCmdClearColorImage", commands, self.handle, GENERAL, color, 1, self._all)

    def download(self, commands: Any) -> None:
        regions = len(self._regions), self._regions
        self._device.call("vkCmdCopyImageToBuffer", commands, self.handle, GENERAL, self.staging.handle, *regions)

    def read(self) -> bytes:
        return bytes(self.staging.bytes)


def _require_image(device: Device, model: Image, *shape: int) -> None:
    limits = make("VkImageFormatProperties")
    refused = vk.lib.vkGetPhysicalDeviceImageFormatProperties(device.physical, *shape, limits)
    if refused or not limits.sampleCounts & model.samples:
        raise VulkanError(f"it needs a {model.view} image of format {model.format}, which this GPU lacks")


def _allocate(scope: Scope, kind: str, handle: Any, required: int, preferred: int, has_address: bool = False) -> Any:
    device = scope.device
    needs = make("VkMemoryRequirements")
    device.call(f"vkGet{kind}MemoryRequirements", device.handle, handle, needs)
    flags = _memory_flags(device)
    usable = [at for at, bits in enumerate(flags) if needs.memoryTypeBits >> at & 1 and bits & required == required]
    index = max(usable, key=lambda at: flags[at] & preferred)
    memory = ffi.new("VkDeviceMemory*")
    extra = make("VkMemoryAllocateFlagsInfo", flags=_MEMORY_BY_ADDRESS) if has_address else None
    info = make("VkMemoryAllocateInfo", pNext=extra, allocationSize=needs.size, memoryTypeIndex=index)
    device.call("vkAllocateMemory", device.handle, info, NULL, memory)
    scope.callback(device.call, "vkFreeMemory", device.handle, memory[0], NULL)
    device.call(f"vkBind{kind}Memory", device.handle, handle, memory[0], 0)
    return memory[0]


@functools.cache
def _memory_flags(device: Device) -> list[int]:
    properties = make("VkPhysicalDeviceMemoryProperties")
    call("vkGetPhysicalDeviceMemoryProperties", device.physical, properties)
    return [properties.memoryTypes[index].propertyFlags for index in range(properties.memoryTypeCount)]
