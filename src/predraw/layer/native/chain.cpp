#include "chain.h"

#include <cstring>

namespace predraw {
namespace {

// The newer structures that the layer only copies, by their size on a 64-bit machine.
constexpr size_t if_64_bit(size_t size) { return sizeof(void *) == 8 ? size : 0; }

constexpr std::pair<VkStructureType, size_t> structure_sizes[] = {
    {VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, sizeof(VkLayerDeviceCreateInfo)},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, sizeof(VkPhysicalDeviceFeatures2)},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, sizeof(VkPhysicalDeviceVulkan11Features)},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, sizeof(VkPhysicalDeviceVulkan12Features)},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, sizeof(VkPhysicalDeviceVulkan13Features)},

    {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, sizeof(VkExternalMemoryBufferCreateInfo)},
    {VK_STRUCTURE_TYPE_BUFFER_OPAQUE_CAPTURE_ADDRESS_CREATE_INFO, sizeof(VkBufferOpaqueCaptureAddressCreateInfo)},
    {newer::buffer_usage_type, sizeof(newer::Flags2CreateInfo)},

    {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, sizeof(VkShaderModuleCreateInfo)},
    {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, sizeof(VkDebugUtilsObjectNameInfoEXT)},
    {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
     sizeof(VkPipelineShaderStageRequiredSubgroupSizeCreateInfo)},
    {VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT, sizeof(VkPipelineRobustnessCreateInfoEXT)},
    {VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, sizeof(VkPipelineCreationFeedbackCreateInfo)},
    {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, sizeof(VkPipelineRenderingCreateInfo)},
    {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, sizeof(VkPipelineLibraryCreateInfoKHR)},
    {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, sizeof(VkGraphicsPipelineLibraryCreateInfoEXT)},
    {VK_STRUCTURE_TYPE_PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT,
     sizeof(VkPipelineDiscardRectangleStateCreateInfoEXT)},
    {VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR,
     sizeof(VkPipelineFragmentShadingRateStateCreateInfoKHR)},
    {newer::pipeline_flags_type, sizeof(newer::Flags2CreateInfo)},
    {newer::attachment_locations_type, if_64_bit(32)},
    {newer::input_attachment_indices_type, if_64_bit(48)},

    {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, sizeof(VkTimelineSemaphoreSubmitInfo)},
    {VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO, sizeof(VkProtectedSubmitInfo)},
    {VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO, sizeof(VkDeviceGroupSubmitInfo)},
    {newer::frame_boundary_type, if_64_bit(88)},
};

size_t structure_size(VkStructureType type) {
    for (const auto &[known, size] : structure_sizes)
        if (known == type) return size;
    return 0;
}

} // namespace

bool ChainEditor::remove(const void *&chain, VkStructureType type) {
    if (!find_in_chain(chain, type)) return true;
    const void **place = copy_through(chain, type);
    if (place) *place = static_cast<const VkBaseInStructure *>(*place)->pNext;
    return place != nullptr;
}

const void **ChainEditor::copy_through(const void *&chain, VkStructureType type) {
    if (!find_in_chain(chain, type)) return nullptr;
    for (const void **place = &chain;;) {
        const VkStructureType found = static_cast<const VkBaseInStructure *>(*place)->sType;
        const size_t size = structure_size(found);
        if (size == 0) return nullptr;
        auto *copy = reinterpret_cast<char *>(copies.emplace_back(size / sizeof(uint64_t) + 1).data());
        *place = std::memcpy(copy, *place, size);
        if (found == type) return place;
        place = reinterpret_cast<const void **>(copy + offsetof(VkBaseInStructure, pNext));
    }
}

} // namespace predraw
