"""Makes pipelines and their layouts from reflection, as a shipped game would: one sample and default state."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from predraw.device.vulkan.binding import VulkanError, make, vk
from predraw.device.vulkan.device import Scope
from predraw.spirv.interface import Place
from predraw.spirv.reflection import Descriptor

STAGE_BITS: Mapping[str, int] = {
    "vertex": vk.VK_SHADER_STAGE_VERTEX_BIT,
    "tessellation-control": vk.VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
    "tessellation-evaluation": vk.VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
    "geometry": vk.VK_SHADER_STAGE_GEOMETRY_BIT,
    "fragment": vk.VK_SHADER_STAGE_FRAGMENT_BIT,
    "compute": vk.VK_SHADER_STAGE_COMPUTE_BIT,
    "task": vk.VK_SHADER_STAGE_TASK_BIT_EXT,
    "mesh": vk.VK_SHADER_STAGE_MESH_BIT_EXT,
}
DESCRIPTOR_TYPES: Mapping[str, int] = {
    "sampler": vk.VK_DESCRIPTOR_TYPE_SAMPLER,
    "combined-image-sampler": vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    "sampled-image": vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
    "storage-image": vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
    "uniform-texel-buffer": vk.VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
    "storage-texel-buffer": vk.VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
    "uniform-buffer": vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    "storage-buffer": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "input-attachment": vk.VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,
    "acceleration-structure": vk.VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR,
}
CAPTURE_STATISTICS: int = vk.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR

_PUSH_CONSTANT_BYTES = 256
_RUNTIME_ARRAY_LENGTH = 64
# Drivers allocate a record for every binding number up to the highest, and for every descriptor.
_MAX_BINDING = 1 << 16
_MAX_DESCRIPTORS = 1 << 20
_SAMPLING_KINDS = {"sampler", "sampled-image", "combined-image-sampler"}


class _LayoutEntry(NamedTuple):
    """What a pipeline layout holds at one set and binding."""

    kind: str
    length: int


class Layout(NamedTuple):
    """A pipeline layout. Its sets and its push constants, which start at 0, are visible to all stages."""

    handle: Any
    set_layouts: tuple[Any, ...]
    push_constant_bytes: int


def create_layout(scope: Scope, descriptors: Iterable[Descriptor], push_constant_bytes: int) -> Layout:
    """A layout for the descriptors of one shader or several, with room for at least that many push constants."""
    limits, name = scope.device.limits, scope.device.adapter.name
    bindings = _merge(descriptors)
    set_count = max((number for number, _ in bindings), default=-1) + 1
    if set_count > limits.maxBoundDescriptorSets:
        raise VulkanError(f"it uses set {set_count - 1}, and {name} has {limits.maxBoundDescriptorSets} sets")
    if push_constant_bytes > limits.maxPushConstantsSize:
        has = limits.maxPushConstantsSize
        raise VulkanError(f"it needs {push_constant_bytes} bytes of push constants, and {name} has {has}")
    size = min(max(_PUSH_CONSTANT_BYTES, (push_constant_bytes + 3) & ~3), limits.maxPushConstantsSize)
    set_layouts = tuple(_create_set_layout(scope, number, bindings) for number in range(set_count))
    handle = scope.create(
        "PipelineLayout",
        setLayoutCount=set_count,
        pSetLayouts=set_layouts,
        pushConstantRangeCount=1,
        pPushConstantRanges=make("VkPushConstantRange", stageFlags=vk.VK_SHADER_STAGE_ALL, size=size),
    )
    return Layout(handle, set_layouts, size)


def create_stage(scope: Scope, spirv: bytes, entry: str, stage: str, constants: Mapping[int, bytes]) -> Any:
    """A `VkPipelineShaderStageCreateInfo`. `constants` holds specialization values by id."""
    data, places = b"", []
    for number, value in sorted(constants.items()):
        places.append(make("VkSpecializationMapEntry", constantID=number, offset=len(data), size=len(value)))
        data += value.ljust(8, b"\0")
    specialization = make(
        "VkSpecializationInfo", mapEntryCount=len(places), pMapEntries=places, dataSize=len(data), pData=data
    )
    return make(
        "VkPipelineShaderStageCreateInfo",
        stage=STAGE_BITS[stage],
        module=scope.create("ShaderModule", codeSize=len(spirv), pCode=spirv),
        pName=entry,
        pSpecializationInfo=specialization if places else None,
    )


def create_compute_pipeline(scope: Scope, layout: Layout, stage: Any, flags: int = 0) -> Any:
    return scope.create("ComputePipeline", flags=flags, stage=stage, layout=layout.handle)


def create_graphics_pipeline(scope: Scope, layout: Layout, stages: Sequence[Any], **state: Any) -> Any:
    """`state` adds or replaces fields of `VkGraphicsPipelineCreateInfo`. The viewport and scissor are dynamic."""
    dynamic = [vk.VK_DYNAMIC_STATE_VIEWPORT, vk.VK_DYNAMIC_STATE_SCISSOR]
    defaults = {
        "pViewportState": make("VkPipelineViewportStateCreateInfo", viewportCount=1, scissorCount=1),
        "pRasterizationState": make("VkPipelineRasterizationStateCreateInfo", lineWidth=1.0),
        "pMultisampleState": make("VkPipelineMultisampleStateCreateInfo", rasterizationSamples=1),
        "pDepthStencilState": make("VkPipelineDepthStencilStateCreateInfo"),
        "pDynamicState": make("VkPipelineDynamicStateCreateInfo", dynamicStateCount=2, pDynamicStates=dynamic),
    }
    return scope.create(
        "GraphicsPipeline", layout=layout.handle, stageCount=len(stages), pStages=stages, **(defaults | state)
    )


def create_library(scope: Scope, layout: Layout, stages: Sequence[Any], flags: int = 0, patch_size: int = 3) -> Any:
    """Compile a fragment shader, or the stages before it, without the rest of a graphics pipeline."""
    if "graphicsPipelineLibrary" not in scope.device.features:
        raise VulkanError("the driver lacks VK_EXT_graphics_pipeline_library, so it cannot compile one stage alone")
    if stages[0].stage == STAGE_BITS["fragment"]:
        part = vk.VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT
    else:
        part = vk.VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT
    return create_graphics_pipeline(
        scope,
        layout,
        stages,
        pNext=make("VkGraphicsPipelineLibraryCreateInfoEXT", flags=part, pNext=make("VkPipelineRenderingCreateInfo")),
        flags=flags | vk.VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
        pTessellationState=make("VkPipelineTessellationStateCreateInfo", patchControlPoints=patch_size),
    )


def _merge(descriptors: Iterable[Descriptor]) -> dict[Place, _LayoutEntry]:
    """Several variables may view one binding: a buffer as different types, or an image apart from its sampler."""
    bindings: dict[Place, _LayoutEntry] = {}
    for descriptor in descriptors:
        place = descriptor.place
        if descriptor.kind not in DESCRIPTOR_TYPES:
            raise VulkanError(f"set {place[0]}, binding {place[1]} has a type that predraw knows no descriptor for")
        new = _LayoutEntry(descriptor.kind, descriptor.length or _RUNTIME_ARRAY_LENGTH)
        if descriptor.binding >= _MAX_BINDING or new.length > _MAX_DESCRIPTORS:
            raise VulkanError(
                f"the limits are {_MAX_BINDING} bindings in a set and {_MAX_DESCRIPTORS} descriptors in one"
            )
        old = bindings.get(place, new)
        if old.kind != new.kind and not {old.kind, new.kind} <= _SAMPLING_KINDS:
            raise VulkanError(f"set {place[0]}, binding {place[1]} is declared as both {old.kind} and {new.kind}")
        kind = new.kind if old.kind == new.kind else "combined-image-sampler"
        bindings[place] = _LayoutEntry(kind, max(old.length, new.length))
    return dict(sorted(bindings.items()))


def _create_set_layout(scope: Scope, number: int, bindings: Mapping[Place, _LayoutEntry]) -> Any:
    entries = [
        make(
            "VkDescriptorSetLayoutBinding",
            binding=binding,
            descriptorType=DESCRIPTOR_TYPES[kind],
            descriptorCount=length,
            stageFlags=STAGE_BITS["fragment"] if kind == "input-attachment" else vk.VK_SHADER_STAGE_ALL,
        )
        for (owner, binding), (kind, length) in bindings.items()
        if owner == number
    ]
    return scope.create("DescriptorSetLayout", bindingCount=len(entries), pBindings=entries)
