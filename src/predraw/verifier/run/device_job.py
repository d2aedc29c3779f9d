"""The device objects that a job needs. Jobs that differ only in their data or shaders share them. For workers only."""

import functools
import struct
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

from predraw.device.vulkan import pipelines
from predraw.device.vulkan.binding import NULL, ffi, make, vk
from predraw.device.vulkan.device import Scope
from predraw.spirv import NO_TYPE
from predraw.spirv.interface import Place
from predraw.spirv.reflection import Descriptor
from predraw.verifier.addresses import ADDRESSED, address_table
from predraw.verifier.job import (
    ADDRESS_TABLE,
    CLEAR_DEPTH,
    CLEAR_WORD,
    Alias,
    BoundResource,
    Buffer,
    Draw,
    Image,
    Job,
    Results,
    Sampler,
    ShaderStage,
)
from predraw.verifier.run.storage import BY_ADDRESS, GENERAL, DeviceBuffer, DeviceImage, format_number

_DEPTH_FORMAT = "D32_SFLOAT"
_PLAIN_BUFFER = vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
_USAGES = {
    "uniform-buffer": _PLAIN_BUFFER,
    "storage-buffer": _PLAIN_BUFFER,
    "uniform-texel-buffer": vk.VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT,
    "storage-texel-buffer": vk.VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT,
    "combined-image-sampler": vk.VK_IMAGE_USAGE_SAMPLED_BIT,
    "sampled-image": vk.VK_IMAGE_USAGE_SAMPLED_BIT,
    "storage-image": vk.VK_IMAGE_USAGE_STORAGE_BIT,
}


def shape_of(job: Job) -> Hashable:
    """Equal for jobs that can share a `DeviceJob`."""

    def without_data(element: Buffer | Image | Alias | None) -> Hashable:
        return (len(element.data), *element[1:]) if isinstance(element, Buffer | Image) else element

    bindings = tuple(
        (place, binding.kind, binding.sampler, *map(without_data, binding.elements))
        for place, binding in job.bindings.items()
    )
    draw = job.command
    if not isinstance(draw, Draw):
        return bindings, len(job.push)
    attachments = draw.extent, draw.colors, draw.has_depth, draw.is_blended
    return bindings, len(job.push), len(draw.vertex_data), draw.stride, draw.attributes, attachments


class DeviceJob:
    """Resources, descriptor sets and attachments. They last as long as `scope`, as do the pipelines made for them."""

    def __init__(self, scope: Scope, job: Job) -> None:
        self.scope = scope
        self._device = scope.device
        self._pipelines: dict[Hashable, Any] = {}
        described = {place: binding for place, binding in job.bindings.items() if place[0] != ADDRESSED}
        descriptors = (
            Descriptor(*place, binding.kind, len(binding.elements), NO_TYPE, NO_TYPE)
            for place, binding in described.items()
        )
        self.layout = pipelines.create_layout(scope, descriptors, len(job.push))
        self._stores: dict[tuple[Place, int], DeviceBuffer | DeviceImage] = {}
        for place, binding in job.bindings.items():
            for index, element in enumerate(binding.elements):
                if isinstance(element, Buffer):
                    usage = _USAGES[binding.kind] | BY_ADDRESS * (place[0] == ADDRESSED or place == ADDRESS_TABLE)
                    self._stores[place, index] = DeviceBuffer(scope, element, usage)
                elif isinstance(element, Image):
                    self._stores[place, index] = DeviceImage(scope, element, _USAGES[binding.kind])
        self._sets = self._allocate_sets(job)
        writes = [write for place, binding in described.items() for write in self._writes(place, binding)]
        packed = ffi.new("VkWriteDescriptorSet[]", [write[0] for write in writes])
        self._device.call("vkUpdateDescriptorSets", self._device.handle, len(writes), packed, 0, NULL)
        self._colors: list[DeviceImage | None] = []
        self._depth: DeviceImage | None = None
        if isinstance(job.command, Draw):
            self._prepare_draw(job.command)

    def pipeline(self, shaders: tuple[ShaderStage, ...], job: Job) -> Any:
        constants = {key: value for key, value in job.specialization.items() if key not in shaders[-1].loaded_constants}
        key = shaders, tuple(constants.items())
        if key not in self._pipelines:
            stages = [
                pipelines.create_stage(self.scope, shader.spirv, shader.entry, shader.stage, constants)
                for shader in shaders
            ]
            if shaders[0].stage == "compute" or not isinstance(job.command, Draw):
                self._pipelines[key] = pipelines.create_compute_pipeline(self.scope, self.layout, stages[0])
            else:
                state = _graphics_state(job.command)
                self._pipelines[key] = pipelines.create_graphics_pipeline(self.scope, self.layout, stages, **state)
        return self._pipelines[key]

    def upload(self, commands: Any, job: Job) -> None:
        for (place, index), store in self._stores.items():
            element = job.bindings[place].elements[index]
            assert isinstance(element, Buffer | Image)
            store.upload(commands, self._address_table if place == ADDRESS_TABLE else element.data)
        if isinstance(job.command, Draw):
            self._vertices.upload(commands, job.command.vertex_data)
        for target in filter(None, self._colors):
            target.clear(commands, struct.pack("<I", CLEAR_WORD) * 4)
        if self._depth:
            self._depth.clear(commands, struct.pack("<f", CLEAR_DEPTH))

    def bind(self, commands: Any, shaders: tuple[ShaderStage, ...], job: Job) -> None:
        call, layout = self._device.call, self.layout
        is_compute = shaders[0].stage == "compute"
        point = vk.VK_PIPELINE_BIND_POINT_COMPUTE if is_compute else vk.VK_PIPELINE_BIND_POINT_GRAPHICS
        call("vkCmdBindPipeline", commands, point, self.pipeline(shaders, job))
        if len(self._sets):
            call("vkCmdBindDescriptorSets", commands, point, layout.handle, 0, len(self._sets), self._sets, 0, NULL)
        push = job.push.ljust(layout.push_constant_bytes, b"\0")
        call("vkCmdPushConstants", commands, layout.handle, vk.VK_SHADER_STAGE_ALL, 0, len(push), ffi.from_buffer(push))

    def draw(self, commands: Any, draw: Draw) -> None:
        call = self._device.call
        width, height = draw.extent or (1, 1)
        call("vkCmdBeginRendering", commands, self._rendering)
        call("vkCmdSetViewport", commands, 0, 1, ffi.new("VkViewport*", (0, 0, width, height, 0, 1)))
        call("vkCmdSetScissor", commands, 0, 1, ffi.new("VkRect2D*", ((0, 0), (width, height))))
        call("vkCmdBindVertexBuffers", commands, 0, 1, [self._vertices.handle], [0])
        call("vkCmdDraw", commands, draw.vertices, draw.instances, 0, draw.first_instance)
        call("vkCmdEndRendering", commands)

    def download(self, commands: Any, job: Job) -> None:
        for (place, _), store in self._stores.items():
            if job.bindings[place].read_back:
                store.download(commands)
        for target in filter(None, (*self._colors, self._depth)):
            target.download(commands)

    def results(self, job: Job) -> Results:
        bindings = {
            place: tuple(self._stores[place, index].read() for index in range(len(binding.elements)))
            for place, binding in job.bindings.items()
            if binding.read_back
        }
        *colors, depth = [target.read() if target else b"" for target in (*self._colors, self._depth)]
        return Results(bindings, tuple(colors), depth)

    @functools.cached_property
    def _address_table(self) -> bytes:
        buffers = {place: store for (place, _), store in self._stores.items() if isinstance(store, DeviceBuffer)}
        rows = {place: (buffer.address, buffer.size) for place, buffer in buffers.items() if place[0] == ADDRESSED}
        return address_table(buffers[ADDRESS_TABLE].address, rows)

    def _allocate_sets(self, job: Job) -> Any:
        layouts = self.layout.set_layouts
        sets = ffi.new("VkDescriptorSet[]", len(layouts))
        if layouts:
            counts = Counter(binding.kind for binding in job.bindings.values() for _ in binding.elements)
            sizes = [(pipelines.DESCRIPTOR_TYPES[kind], count) for kind, count in counts.items()]
            pool = self.scope.create("DescriptorPool", maxSets=len(layouts), poolSizeCount=len(sizes), pPoolSizes=sizes)
            info = make(
                "VkDescriptorSetAllocateInfo", descriptorPool=pool, descriptorSetCount=len(layouts), pSetLayouts=layouts
            )
            self._device.call("vkAllocateDescriptorSets", self._device.handle, info, sets)
        return sets

    def _writes(self, place: Place, binding: BoundResource) -> Iterator[Any]:
        sampler = binding.sampler and self._create_sampler(binding.sampler)
        for index, element in enumerate(binding.elements):
            store = self._stores.get((element.place, 0) if isinstance(element, Alias) else (place, index))
            if isinstance(store, DeviceBuffer):
                what = {"pTexelBufferView": [store.view]} if store.view else {"pBufferInfo": store.whole}
            else:
                view = store and store.view
                what = {
                    "pImageInfo": make("VkDescriptorImageInfo", sampler=sampler, imageView=view, imageLayout=GENERAL)
                }
            yield make(
                "VkWriteDescriptorSet",
                dstSet=self._sets[place[0]],
                dstBinding=place[1],
                dstArrayElement=index,
                descriptorCount=1,
                descriptorType=pipelines.DESCRIPTOR_TYPES[binding.kind],
                **what,
            )

    def _create_sampler(self, sampler: Sampler) -> Any:
        # The default address mode repeats. So every coordinate matters, and filtering stays continuous at the edges.
        return self.scope.create(
            "Sampler",
            magFilter=int(sampler.linear),
            minFilter=int(sampler.linear),
            mipmapMode=int(sampler.linear),
            compareEnable=int(sampler.compare),
            compareOp=vk.VK_COMPARE_OP_LESS,
            maxLod=vk.VK_LOD_CLAMP_NONE,
        )

    def _prepare_draw(self, draw: Draw) -> None:
        self._vertices = DeviceBuffer(self.scope, Buffer(draw.vertex_data), vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT)
        extent = draw.extent or (1, 1)

        def target(format: str, texel_bytes: int, usage: int) -> DeviceImage | None:
            model = Image(b"", format, "2D", (*extent, 1), texel_bytes)
            return DeviceImage(self.scope, model, usage) if format else None

        def attachment(image: DeviceImage | None) -> Any:
            # Its operations default to loading and storing. `upload` clears, so that a timed draw does not.
            return make("VkRenderingAttachmentInfo", imageView=image and image.view, imageLayout=GENERAL)

        self._colors = [target(format, 16, vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) for format in draw.colors]
        if draw.extent and draw.has_depth:
            self._depth = target(_DEPTH_FORMAT, 4, vk.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT)
        self._rendering = make(
            "VkRenderingInfo",
            renderArea=((0, 0), extent),
            layerCount=1,
            colorAttachmentCount=len(draw.colors),
            pColorAttachments=list(map(attachment, self._colors)),
            pDepthAttachment=self._depth and attachment(self._depth),
        )


def _graphics_state(draw: Draw) -> dict[str, Any]:
    topology = getattr(vk, f"VK_PRIMITIVE_TOPOLOGY_{draw.topology}")
    count = len(draw.colors)
    adding = {"blendEnable": 1} | {
        f"{side}{part}BlendFactor": vk.VK_BLEND_FACTOR_ONE for side in ("src", "dst") for part in ("Color", "Alpha")
    }
    is_blended = [draw.is_blended and format.endswith("UNORM") for format in draw.colors]
    blends = [{"colorWriteMask": 15} | (adding if adds else {}) for adds in is_blended]
    return {
        "pNext": make(
            "VkPipelineRenderingCreateInfo",
            colorAttachmentCount=count,
            pColorAttachmentFormats=[format_number(format or "UNDEFINED") for format in draw.colors],
            depthAttachmentFormat=format_number(_DEPTH_FORMAT if draw.extent and draw.has_depth else "UNDEFINED"),
        ),
        "pVertexInputState": make(
            "VkPipelineVertexInputStateCreateInfo",
            vertexBindingDescriptionCount=1,
            pVertexBindingDescriptions=[(0, draw.stride, vk.VK_VERTEX_INPUT_RATE_VERTEX)],
            vertexAttributeDescriptionCount=len(draw.attributes),
            pVertexAttributeDescriptions=[(at, 0, format_number(name), offset) for at, name, offset in draw.attributes],
        ),
        "pInputAssemblyState": make("VkPipelineInputAssemblyStateCreateInfo", topology=topology),
        "pTessellationState": make("VkPipelineTessellationStateCreateInfo", patchControlPoints=draw.patch_size or 3),
        "pRasterizationState": make(
            "VkPipelineRasterizationStateCreateInfo", rasterizerDiscardEnable=int(not draw.extent), lineWidth=1.0
        ),
        "pDepthStencilState": make(
            "VkPipelineDepthStencilStateCreateInfo",
            depthTestEnable=1,
            depthWriteEnable=1,
            depthCompareOp=vk.VK_COMPARE_OP_ALWAYS,
        ),
        "pColorBlendState": make("VkPipelineColorBlendStateCreateInfo", attachmentCount=count, pAttachments=blends),
    }
