// The features that decide what a shader may use, or how it behaves.
#include "chain.h"
#include "device_facts.h"

#include <set>

#define PREDRAW_FIND(structure, type) \
    find_in_chain<VkPhysicalDevice##structure>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type)
#define PREDRAW_NOTE(feature) note(features->feature, #feature)

namespace predraw {

std::vector<std::string> enabled_features(const VkDeviceCreateInfo &info) {
    std::set<std::string> names;
    const auto note = [&](VkBool32 is_enabled, const char *name) {
        if (is_enabled) names.insert(name);
    };
    const auto *chained = PREDRAW_FIND(Features2, FEATURES_2);
    if (const auto *features = chained ? &chained->features : info.pEnabledFeatures) {
        PREDRAW_NOTE(robustBufferAccess);
        PREDRAW_NOTE(geometryShader);
        PREDRAW_NOTE(tessellationShader);
        PREDRAW_NOTE(sampleRateShading);
        PREDRAW_NOTE(vertexPipelineStoresAndAtomics);
        PREDRAW_NOTE(fragmentStoresAndAtomics);
        PREDRAW_NOTE(shaderImageGatherExtended);
        PREDRAW_NOTE(shaderUniformBufferArrayDynamicIndexing);
        PREDRAW_NOTE(shaderSampledImageArrayDynamicIndexing);
        PREDRAW_NOTE(shaderStorageBufferArrayDynamicIndexing);
        PREDRAW_NOTE(shaderFloat64);
        PREDRAW_NOTE(shaderInt64);
        PREDRAW_NOTE(shaderInt16);
    }
    if (const auto *features = PREDRAW_FIND(Vulkan11Features, VULKAN_1_1_FEATURES)) {
        PREDRAW_NOTE(storageBuffer16BitAccess);
        PREDRAW_NOTE(uniformAndStorageBuffer16BitAccess);
        PREDRAW_NOTE(storagePushConstant16);
        PREDRAW_NOTE(multiview);
        PREDRAW_NOTE(variablePointersStorageBuffer);
        PREDRAW_NOTE(variablePointers);
    }
    if (const auto *features = PREDRAW_FIND(Vulkan12Features, VULKAN_1_2_FEATURES)) {
        PREDRAW_NOTE(storageBuffer8BitAccess);
        PREDRAW_NOTE(uniformAndStorageBuffer8BitAccess);
        PREDRAW_NOTE(storagePushConstant8);
        PREDRAW_NOTE(shaderFloat16);
        PREDRAW_NOTE(shaderInt8);
        PREDRAW_NOTE(scalarBlockLayout);
        PREDRAW_NOTE(uniformBufferStandardLayout);
        PREDRAW_NOTE(shaderSubgroupExtendedTypes);
        PREDRAW_NOTE(bufferDeviceAddress);
        PREDRAW_NOTE(vulkanMemoryModel);
        PREDRAW_NOTE(subgroupBroadcastDynamicId);
    }
    if (const auto *features = PREDRAW_FIND(Vulkan13Features, VULKAN_1_3_FEATURES)) {
        PREDRAW_NOTE(subgroupSizeControl);
        PREDRAW_NOTE(computeFullSubgroups);
        PREDRAW_NOTE(maintenance4);
    }
    if (const auto *features = PREDRAW_FIND(16BitStorageFeatures, 16BIT_STORAGE_FEATURES)) {
        PREDRAW_NOTE(storageBuffer16BitAccess);
        PREDRAW_NOTE(uniformAndStorageBuffer16BitAccess);
        PREDRAW_NOTE(storagePushConstant16);
    }
    if (const auto *features = PREDRAW_FIND(8BitStorageFeatures, 8BIT_STORAGE_FEATURES)) {
        PREDRAW_NOTE(storageBuffer8BitAccess);
        PREDRAW_NOTE(uniformAndStorageBuffer8BitAccess);
        PREDRAW_NOTE(storagePushConstant8);
    }
    if (const auto *features = PREDRAW_FIND(MultiviewFeatures, MULTIVIEW_FEATURES)) {
        PREDRAW_NOTE(multiview);
    }
    if (const auto *features = PREDRAW_FIND(VariablePointersFeatures, VARIABLE_POINTERS_FEATURES)) {
        PREDRAW_NOTE(variablePointersStorageBuffer);
        PREDRAW_NOTE(variablePointers);
    }
    if (const auto *features = PREDRAW_FIND(ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES)) {
        PREDRAW_NOTE(shaderFloat16);
        PREDRAW_NOTE(shaderInt8);
    }
    if (const auto *features = PREDRAW_FIND(ScalarBlockLayoutFeatures, SCALAR_BLOCK_LAYOUT_FEATURES)) {
        PREDRAW_NOTE(scalarBlockLayout);
    }
    if (const auto *features =
            PREDRAW_FIND(UniformBufferStandardLayoutFeatures, UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES)) {
        PREDRAW_NOTE(uniformBufferStandardLayout);
    }
    if (const auto *features =
            PREDRAW_FIND(ShaderSubgroupExtendedTypesFeatures, SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES)) {
        PREDRAW_NOTE(shaderSubgroupExtendedTypes);
    }
    if (const auto *features = PREDRAW_FIND(BufferDeviceAddressFeatures, BUFFER_DEVICE_ADDRESS_FEATURES)) {
        PREDRAW_NOTE(bufferDeviceAddress);
    }
    if (const auto *features = PREDRAW_FIND(VulkanMemoryModelFeatures, VULKAN_MEMORY_MODEL_FEATURES)) {
        PREDRAW_NOTE(vulkanMemoryModel);
    }
    if (const auto *features = PREDRAW_FIND(SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES)) {
        PREDRAW_NOTE(subgroupSizeControl);
        PREDRAW_NOTE(computeFullSubgroups);
    }
    if (const auto *features = PREDRAW_FIND(Maintenance4Features, MAINTENANCE_4_FEATURES)) {
        PREDRAW_NOTE(maintenance4);
    }
    if (const auto *features = PREDRAW_FIND(Robustness2FeaturesEXT, ROBUSTNESS_2_FEATURES_EXT)) {
        PREDRAW_NOTE(robustBufferAccess2);
        PREDRAW_NOTE(nullDescriptor);
    }
    return {names.begin(), names.end()};
}

} // namespace predraw
