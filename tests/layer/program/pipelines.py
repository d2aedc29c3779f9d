"""Layouts, descriptor sets, and every way to make something that can be drawn with."""

import struct
from typing import Any, NamedTuple

from predraw.device.vulkan.binding import NULL, ffi, make, vk
from predraw.device.vulkan.device import Scope
from predraw.device.vulkan.pipelines import STAGE_BITS
from tests.layer.program.gpu import RESULT_FORMAT, STORAGE, UNIFORM, output

ALL_STAGES = vk.VK_SHADER_STAGE_ALL
COMPUTE, GRAPHICS = vk.VK_PIPELINE_BIND_POINT_COMPUTE, vk.VK_PIPELINE_BIND_POINT_GRAPHICS
PUSHED = {"flags": vk.VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR}
PUSH_RANGE = {
    "pushConstantRangeCount": 1,
    "pPushConstantRanges": make("VkPushConstantRange", stageFlags=ALL_STAGES, size=16),
}
# A specialization that no module declares. It tells the test's plan how to treat a pipeline.
ORDINARY, LARGE_ONLY, SALTED_ONLY, UNPLANNED = range(4)
GUARDED_SALT = 70


def set_layout(scope, kinds=(UNIFORM, STORAGE), count=1, **fields):
    bindings = [
        make(
            "VkDescriptorSetLayoutBinding",
            binding=at,
            descriptorType=kind,
            descriptorCount=count,
            stageFlags=ALL_STAGES,
        )
        for at, kind in enumerate(kinds)
    ]
    return scope.create("DescriptorSetLayout", bindingCount=len(bindings), pBindings=bindings, **fields)


class Layout:
    """One set with a uniform buffer and a storage buffer, and then any others."""

    def __init__(self, scope, kinds=(UNIFORM, STORAGE), others=(), **fields):
        self.gpu, self.kinds = scope.device, kinds
        self.sets = (set_layout(scope, kinds, **fields), *others)
        self.handle = scope.create("PipelineLayout", setLayoutCount=len(self.sets), pSetLayouts=self.sets, **PUSH_RANGE)

    def writes(self, uniform=None, storage=None, to=None):
        """The storage may also be a buffer view."""
        sources = uniform or self.gpu.uniforms.range(), storage or self.gpu.results.range(0, vk.VK_WHOLE_SIZE % 2**64)
        writes = []
        for binding, (kind, source) in enumerate(zip(self.kinds, sources, strict=True)):
            is_view = kind == vk.VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
            field = {"pTexelBufferView": [source]} if is_view else {"pBufferInfo": source}
            writes.append(
                make(
                    "VkWriteDescriptorSet",
                    dstSet=to,
                    dstBinding=binding,
                    descriptorCount=1,
                    descriptorType=kind,
                    **field,
                )
            )
        return array("VkWriteDescriptorSet", writes)

    def new_set(self, uniform=None, storage=None, pool_flags=0):
        gpu = self.gpu
        sizes = [make("VkDescriptorPoolSize", type=kind, descriptorCount=1) for kind in self.kinds]
        pool = gpu.create("DescriptorPool", flags=pool_flags, maxSets=1, poolSizeCount=len(sizes), pPoolSizes=sizes)
        info = make("VkDescriptorSetAllocateInfo", descriptorPool=pool, descriptorSetCount=1, pSetLayouts=self.sets[:1])
        handle = output("VkDescriptorSet", lambda out: gpu.call("vkAllocateDescriptorSets", gpu.handle, info, out))
        return self.update(handle, uniform, storage)

    def update(self, handle, uniform=None, storage=None):
        self.gpu.call("vkUpdateDescriptorSets", self.gpu.handle, 2, self.writes(uniform, storage, handle), 0, NULL)
        return handle

    def template(self, **fields):
        """An update template, and what gives its data for a range of uniforms."""
        size = ffi.sizeof("VkDescriptorBufferInfo")
        entries = [
            make(
                "VkDescriptorUpdateTemplateEntry",
                dstBinding=at,
                descriptorCount=1,
                descriptorType=kind,
                offset=at * size,
            )
            for at, kind in enumerate(self.kinds)
        ]
        handle = self.gpu.create(
            "DescriptorUpdateTemplate",
            descriptorUpdateEntryCount=len(entries),
            pDescriptorUpdateEntries=entries,
            descriptorSetLayout=self.sets[0],
            pipelineLayout=self.handle,
            **fields,
        )
        return handle, lambda uniform: array("VkDescriptorBufferInfo", [uniform, self.gpu.results.range(0, 512)])


class Pipeline(NamedTuple):
    layout: Layout
    bind_point: int
    handle: Any = None
    shaders: dict[int, Any] | None = None
    """Shader objects, by stage."""


def array(structure, pointers):
    items = ffi.new(f"{structure}[]", [pointer[0] for pointer in pointers])
    return ffi.gc(ffi.cast(f"{structure}*", items), lambda _: (items, pointers))


def compute(layout, name="compute", *, treatment=ORDINARY, inline=False, flags=0):
    gpu = layout.gpu
    with Scope(gpu) as brief:
        stage = _stage(brief, name, treatment, inline)
        return Pipeline(layout, COMPUTE, gpu.create("ComputePipeline", stage=stage, layout=layout.handle, flags=flags))


def graphics(layout, *, vertex="vertex", render_pass=None, view_mask=0):
    gpu = layout.gpu
    with Scope(gpu) as brief:
        stages = [_stage(brief, name) for name in (vertex, "fragment")]
        chain = None if render_pass else _rendering(view_mask)
        return Pipeline(layout, GRAPHICS, _create_graphics(layout, stages, pNext=chain, renderPass=render_pass))


def from_libraries(layout, *, optimized):
    retain = vk.VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT
    libraries = [
        _create_graphics(
            layout,
            [_stage(layout.gpu, name, inline=True) for name in names],
            pNext=make("VkGraphicsPipelineLibraryCreateInfoEXT", pNext=_rendering(), flags=1 << part),
            flags=vk.VK_PIPELINE_CREATE_LIBRARY_BIT_KHR | retain * optimized,
        )
        for part, names in enumerate([(), ("vertex",), ("fragment",), ()])
    ]
    handle = layout.gpu.create(
        "GraphicsPipeline",
        pNext=make("VkPipelineLibraryCreateInfoKHR", libraryCount=len(libraries), pLibraries=libraries),
        flags=vk.VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT * optimized,
        layout=layout.handle,
    )
    return Pipeline(layout, GRAPHICS, handle)


def shader_objects(layout, *names, linked=False):
    gpu = layout.gpu
    infos = [
        make(
            "VkShaderCreateInfoEXT",
            flags=int(linked),
            stage=STAGE_BITS[name],
            nextStage=STAGE_BITS["fragment"] if name == "vertex" else 0,
            codeType=vk.VK_SHADER_CODE_TYPE_SPIRV_EXT,
            pName="main",
            setLayoutCount=len(layout.sets),
            pSetLayouts=layout.sets,
            pSpecializationInfo=_specialization(ORDINARY),
            **_code(gpu, name),
            **PUSH_RANGE,
        )
        for name in names
    ]
    handles = ffi.new("VkShaderEXT[]", len(names))
    gpu.call("vkCreateShadersEXT", gpu.handle, len(names), array("VkShaderCreateInfoEXT", infos), NULL, handles)
    for handle in handles:
        gpu.callback(gpu.call, "vkDestroyShaderEXT", gpu.handle, handle, NULL)
    shaders = dict(zip((STAGE_BITS[name] for name in names), handles, strict=True))
    return Pipeline(layout, COMPUTE if names == ("compute",) else GRAPHICS, shaders=shaders)


def _code(gpu, name):
    spirv = (gpu.modules / f"{name}.spv").read_bytes()
    return {"codeSize": len(spirv), "pCode": spirv}


def _specialization(treatment):
    entry = make("VkSpecializationMapEntry", size=4)
    return make(
        "VkSpecializationInfo", mapEntryCount=1, pMapEntries=entry, dataSize=4, pData=struct.pack("I", treatment)
    )


def _stage(scope, name, treatment=ORDINARY, inline=False):
    code = _code(scope.device, name)
    return make(
        "VkPipelineShaderStageCreateInfo",
        pNext=make("VkShaderModuleCreateInfo", **code) if inline else None,
        stage=STAGE_BITS.get(name.removeprefix("feedback-"), STAGE_BITS["compute"]),
        module=None if inline else scope.create("ShaderModule", **code),
        pName="main",
        pSpecializationInfo=_specialization(treatment),
    )


def _rendering(view_mask=0):
    return make(
        "VkPipelineRenderingCreateInfo",
        viewMask=view_mask,
        colorAttachmentCount=1,
        pColorAttachmentFormats=[RESULT_FORMAT],
    )


def _create_graphics(layout, stages, **fields):
    dynamic = [vk.VK_DYNAMIC_STATE_VIEWPORT, vk.VK_DYNAMIC_STATE_SCISSOR]
    blending = make("VkPipelineColorBlendAttachmentState", colorWriteMask=3)
    return layout.gpu.create(
        "GraphicsPipeline",
        layout=layout.handle,
        stageCount=len(stages),
        pStages=stages or None,
        pVertexInputState=make("VkPipelineVertexInputStateCreateInfo"),
        pInputAssemblyState=make(
            "VkPipelineInputAssemblyStateCreateInfo", topology=vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
        ),
        pViewportState=make("VkPipelineViewportStateCreateInfo", viewportCount=1, scissorCount=1),
        pRasterizationState=make("VkPipelineRasterizationStateCreateInfo", lineWidth=1.0),
        pMultisampleState=make("VkPipelineMultisampleStateCreateInfo", rasterizationSamples=1),
        pDepthStencilState=make("VkPipelineDepthStencilStateCreateInfo"),
        pColorBlendState=make("VkPipelineColorBlendStateCreateInfo", attachmentCount=1, pAttachments=blending),
        pDynamicState=make("VkPipelineDynamicStateCreateInfo", dynamicStateCount=2, pDynamicStates=dynamic),
        **fields,
    )
