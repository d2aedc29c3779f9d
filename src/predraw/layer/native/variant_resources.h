// What a variant needs besides its pipeline: the set that holds its storage, its tables, and its preamble.
#pragma once

#include "plan.h"
#include "scratch.h"

#include <map>

namespace predraw {

struct VariantResources {
    bool is_usable = false;
    VkDescriptorBufferInfo tables{};
    // Without a preamble, all draws share one extra set.
    VkDescriptorSet constant_set = VK_NULL_HANDLE;

    VkPipeline preamble = VK_NULL_HANDLE;
    VkPipelineLayout preamble_layout = VK_NULL_HANDLE;
    VkDescriptorSetLayout preamble_set_layout = VK_NULL_HANDLE;
    uint32_t preamble_descriptors = 0;
};

// They are made once for a device, whichever pipelines use them.
class SharedResources {
  public:
    explicit SharedResources(Device &owner);
    SharedResources(const SharedResources &) = delete;
    ~SharedResources();

    // Null if the driver refuses it.
    VkDescriptorSetLayout extra_set_layout();

    // Whether the variant's resources exist now.
    bool prepare(const PlannedVariant &variant) { return of(variant).is_usable; }
    const VariantResources &of(const PlannedVariant &variant);

    // An extra set, with a new copy of the variant's uniforms, whose place is put in `uniforms`. Null if `scratch` is
    // full.
    VkDescriptorSet make_extra_set(Scratch &scratch, const PlannedVariant &variant, const VariantResources &resources,
                                   VkDescriptorBufferInfo &uniforms);

  private:
    bool create(const PlannedVariant &variant, VariantResources &resources);

    Device &device;
    std::once_flag set_layout_once;
    VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
    std::mutex mutex;
    Scratch permanent;
    std::map<const PlannedVariant *, VariantResources> by_variant;
};

// Null if the driver refuses it.
VkShaderModule create_module(const Device &device, const Words &code);

void write_descriptor(const Device &device, VkDescriptorSet set, uint32_t binding, uint32_t element,
                      VkDescriptorType type, const VkDescriptorBufferInfo &range);

} // namespace predraw
