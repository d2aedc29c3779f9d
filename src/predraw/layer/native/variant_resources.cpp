#include "variant_resources.h"

#include "device.h"

#include <algorithm>

namespace predraw {
namespace {

constexpr uint32_t tables_binding = 0, uniforms_binding = 1;

VkDescriptorSetLayout create_set_layout(const Device &device,
                                        const std::vector<VkDescriptorSetLayoutBinding> &bindings) {
    const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                               count_of(bindings), bindings.data()};
    VkDescriptorSetLayout layout = VK_NULL_HANDLE;
    return device.vk.CreateDescriptorSetLayout(device.handle, &info, nullptr, &layout) ? VK_NULL_HANDLE : layout;
}

bool upload(Scratch &scratch, const Words &data, VkDescriptorBufferInfo &range) {
    if (data.empty()) return true;
    const std::optional<Slice> slice = scratch.bytes(BlockKind::slots, data.size() * word_size);
    if (!slice) return false;
    std::copy(data.begin(), data.end(), slice->words);
    range = slice->range;
    return true;
}

bool create_preamble_layout(const Device &device, const PlannedPreamble &preamble, VariantResources &resources) {
    const VkPhysicalDeviceLimits &limits = device.facts.properties.limits;
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    uint32_t uniform_count = 0, storage_count = 0;
    for (const auto &[type, count] : preamble.bindings) {
        bindings.push_back({count_of(bindings), type, count, VK_SHADER_STAGE_COMPUTE_BIT});
        (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER ? uniform_count : storage_count) += count;
    }
    if (uniform_count > limits.maxPerStageDescriptorUniformBuffers ||
        storage_count > limits.maxPerStageDescriptorStorageBuffers)
        return false;
    resources.preamble_descriptors = uniform_count + storage_count;
    resources.preamble_set_layout = create_set_layout(device, bindings);
    if (!resources.preamble_set_layout) return false;

    // The range must cover the block that the preamble declares, of which the plan gives only the part that it reads.
    const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, limits.maxPushConstantsSize};
    const VkPipelineLayoutCreateInfo info{
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &resources.preamble_set_layout, 1, &push};
    VkPipelineLayout layout = VK_NULL_HANDLE;
    if (device.vk.CreatePipelineLayout(device.handle, &info, nullptr, &layout)) return false;
    resources.preamble_layout = layout;
    return true;
}

bool create_preamble(const Device &device, const PlannedPreamble &preamble, VariantResources &resources) {
    if (!create_preamble_layout(device, preamble, resources)) return false;
    VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
    info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  nullptr,
                  0,
                  VK_SHADER_STAGE_COMPUTE_BIT,
                  create_module(device, preamble.code),
                  "main"};
    info.layout = resources.preamble_layout;
    if (!info.stage.module) return false;
    const VkResult result =
        device.vk.CreateComputePipelines(device.handle, VK_NULL_HANDLE, 1, &info, nullptr, &resources.preamble);
    device.vk.DestroyShaderModule(device.handle, info.stage.module, nullptr);
    return result == VK_SUCCESS;
}

} // namespace

SharedResources::SharedResources(Device &owner) : device(owner), permanent(owner.scratch) {}

SharedResources::~SharedResources() {
    for (const auto &[variant, resources] : by_variant) {
        device.vk.DestroyPipeline(device.handle, resources.preamble, nullptr);
        device.vk.DestroyPipelineLayout(device.handle, resources.preamble_layout, nullptr);
        device.vk.DestroyDescriptorSetLayout(device.handle, resources.preamble_set_layout, nullptr);
    }
    if (set_layout) device.vk.DestroyDescriptorSetLayout(device.handle, set_layout, nullptr);
}

VkDescriptorSetLayout SharedResources::extra_set_layout() {
    std::call_once(set_layout_once, [this] {
        set_layout =
            create_set_layout(device, {{tables_binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL},
                                       {uniforms_binding, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL}});
    });
    return set_layout;
}

const VariantResources &SharedResources::of(const PlannedVariant &variant) {
    const std::lock_guard lock(mutex);
    const auto [entry, is_new] = by_variant.try_emplace(&variant);
    if (is_new) entry->second.is_usable = create(variant, entry->second);
    return entry->second;
}

bool SharedResources::create(const PlannedVariant &variant, VariantResources &resources) {
    if (!variant.needs_extra_set()) return true;
    const VkPhysicalDeviceLimits &limits = device.facts.properties.limits;
    if (variant.uniforms.size() * word_size > limits.maxUniformBufferRange) return false;
    if (!extra_set_layout() || !upload(permanent, variant.tables, resources.tables)) return false;
    if (variant.preamble) return create_preamble(device, *variant.preamble, resources);
    VkDescriptorBufferInfo uniforms{};
    resources.constant_set = make_extra_set(permanent, variant, resources, uniforms);
    return resources.constant_set != VK_NULL_HANDLE;
}

VkDescriptorSet SharedResources::make_extra_set(Scratch &scratch, const PlannedVariant &variant,
                                                const VariantResources &resources, VkDescriptorBufferInfo &uniforms) {
    if (!upload(scratch, variant.uniforms, uniforms)) return VK_NULL_HANDLE;
    const VkDescriptorSet set = scratch.descriptor_set(set_layout, 2);
    if (set && resources.tables.buffer)
        write_descriptor(device, set, tables_binding, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, resources.tables);
    if (set && uniforms.buffer)
        write_descriptor(device, set, uniforms_binding, 0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, uniforms);
    return set;
}

VkShaderModule create_module(const Device &device, const Words &code) {
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code.size() * word_size, code.data()};
    VkShaderModule module = VK_NULL_HANDLE;
    return device.vk.CreateShaderModule(device.handle, &info, nullptr, &module) ? VK_NULL_HANDLE : module;
}

void write_descriptor(const Device &device, VkDescriptorSet set, uint32_t binding, uint32_t element,
                      VkDescriptorType type, const VkDescriptorBufferInfo &range) {
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, binding, element, 1, type, nullptr, &range};
    device.vk.UpdateDescriptorSets(device.handle, 1, &write, 0, nullptr);
}

} // namespace predraw
