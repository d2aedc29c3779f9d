// Vulkan, with the few parts that are newer than Debian 12's headers.
//
// Those are declared here whatever the headers have, so that every build of the layer does the same.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// NOLINTNEXTLINE(misc-redundant-expression): the two sides are equal with the oldest headers.
static_assert(VK_HEADER_VERSION_COMPLETE >= VK_MAKE_API_VERSION(0, 1, 3, 239), "Vulkan's headers are too old");

namespace predraw {

using Words = std::vector<uint32_t>;
constexpr uint32_t word_size = sizeof(uint32_t);

// Vulkan's pointer and count, for a loop.
template <class T> struct Span {
    const T *items;
    size_t count;
    const T *begin() const { return items; }
    const T *end() const { return items + count; }
};

template <class T> Span<T> span(const T *items, size_t count) { return {items, items ? count : 0}; }

template <class Container> uint32_t count_of(const Container &items) { return static_cast<uint32_t>(items.size()); }

namespace newer {

VK_DEFINE_NON_DISPATCHABLE_HANDLE(Shader)

constexpr auto pipeline_flags_type = static_cast<VkStructureType>(1000470005);
constexpr auto buffer_usage_type = static_cast<VkStructureType>(1000470006);
constexpr auto frame_boundary_type = static_cast<VkStructureType>(1000375001);
constexpr auto attachment_locations_type = static_cast<VkStructureType>(1000232001);
constexpr auto input_attachment_indices_type = static_cast<VkStructureType>(1000232002);
constexpr uint32_t link_stage_bit = 1;
constexpr uint32_t spirv_code_type = 1;

// VkPipelineCreateFlags2CreateInfo and VkBufferUsageFlags2CreateInfo.
struct Flags2CreateInfo {
    VkStructureType sType;
    const void *pNext;
    uint64_t flags;
};

struct ShaderCreateInfo {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    VkShaderStageFlagBits stage;
    VkShaderStageFlags nextStage;
    uint32_t codeType;
    size_t codeSize;
    const void *pCode;
    const char *pName;
    uint32_t setLayoutCount;
    const VkDescriptorSetLayout *pSetLayouts;
    uint32_t pushConstantRangeCount;
    const VkPushConstantRange *pPushConstantRanges;
    const VkSpecializationInfo *pSpecializationInfo;
};

struct BindDescriptorSetsInfo {
    VkStructureType sType;
    const void *pNext;
    VkShaderStageFlags stageFlags;
    VkPipelineLayout layout;
    uint32_t firstSet;
    uint32_t descriptorSetCount;
    const VkDescriptorSet *pDescriptorSets;
    uint32_t dynamicOffsetCount;
    const uint32_t *pDynamicOffsets;
};

struct PushConstantsInfo {
    VkStructureType sType;
    const void *pNext;
    VkPipelineLayout layout;
    VkShaderStageFlags stageFlags;
    uint32_t offset;
    uint32_t size;
    const void *pValues;
};

struct PushDescriptorSetInfo {
    VkStructureType sType;
    const void *pNext;
    VkShaderStageFlags stageFlags;
    VkPipelineLayout layout;
    uint32_t set;
    uint32_t descriptorWriteCount;
    const VkWriteDescriptorSet *pDescriptorWrites;
};

struct PushDescriptorSetWithTemplateInfo {
    VkStructureType sType;
    const void *pNext;
    VkDescriptorUpdateTemplate descriptorUpdateTemplate;
    VkPipelineLayout layout;
    uint32_t set;
    const void *pData;
};

template <class... Arguments> using Command = void(VKAPI_PTR *)(VkCommandBuffer, Arguments...);

using CreateShaders = VkResult(VKAPI_PTR *)(VkDevice, uint32_t, const ShaderCreateInfo *, const VkAllocationCallbacks *,
                                            Shader *);
using DestroyShader = void(VKAPI_PTR *)(VkDevice, Shader, const VkAllocationCallbacks *);
using CmdBindShaders = Command<uint32_t, const VkShaderStageFlagBits *, const Shader *>;
using CmdBindDescriptorSets2 = Command<const BindDescriptorSetsInfo *>;
using CmdPushConstants2 = Command<const PushConstantsInfo *>;
using CmdPushDescriptorSet2 = Command<const PushDescriptorSetInfo *>;
using CmdPushDescriptorSetWithTemplate2 = Command<const PushDescriptorSetWithTemplateInfo *>;
using CmdBindIndexBuffer2 = Command<VkBuffer, VkDeviceSize, VkDeviceSize, VkIndexType>;
using CmdSetRenderingAttachmentLocations = Command<const void *>;
using CmdSetRenderingInputAttachmentIndices = Command<const void *>;
using CmdSetDescriptorBufferOffsets2 = Command<const void *>;
using CmdBindDescriptorBufferEmbeddedSamplers2 = Command<const void *>;
using CmdEndRendering2 = Command<const void *>;
using CmdSetDepthBias2 = Command<const void *>;
using CmdSetDepthClampRange = Command<uint32_t, const void *>;
using CmdSetDiscardRectangleEnable = Command<VkBool32>;
using CmdSetDiscardRectangleMode = Command<uint32_t>;
using CmdSetAttachmentFeedbackLoopEnable = Command<VkImageAspectFlags>;

} // namespace newer
} // namespace predraw
