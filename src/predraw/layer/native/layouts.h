// Descriptor set layouts and pipeline layouts.
#pragma once

#include "device.h"

namespace predraw {

struct LayoutBinding {
    uint32_t binding = 0;
    VkDescriptorType type{};
    uint32_t count = 0;
    VkShaderStageFlags stages = 0;
    // What it holds at a draw may not be known while recording.
    bool is_late = false;
    // Where it starts among a set's tracked descriptors, and among its dynamic offsets.
    uint32_t first_descriptor = 0, first_dynamic_offset = 0;

    bool is_uniform() const;
    bool is_storage() const;
    bool is_dynamic() const;
    // Whether a shader may write to a buffer through it.
    bool may_be_written() const;
    bool is_tracked() const { return !is_late && (is_uniform() || may_be_written()); }
};

struct SetLayout {
    VkDescriptorSetLayoutCreateFlags flags = 0;
    // In order of their numbers.
    std::vector<LayoutBinding> bindings;
    uint32_t descriptor_count = 0, dynamic_offset_count = 0;
    Json record = Json::object();
    // Equal for layouts that Vulkan calls identically defined. Those may still differ in the `details`, such as in
    // which of two equal samplers is immutable.
    std::string definition, details;

    // As in Vulkan's updates, an element past the end of a binding is in the next one. Changes `element` to suit.
    const LayoutBinding *locate(uint32_t binding, uint32_t &element) const;
};

struct Layout {
    explicit Layout(Device &owner) : device(owner) {}
    Layout(const Layout &) = delete;
    ~Layout();

    Device &device;
    // The program's. The layer destroys it, since it may need it to bind the program's sets again.
    VkPipelineLayout handle = VK_NULL_HANDLE;
    // The same with the layer's set after the last. Null if that cannot be, or the plan has no use for it.
    VkPipelineLayout extended = VK_NULL_HANDLE;
    bool has_room = false, has_independent_sets = false;

    // A pipeline library may leave some null.
    std::vector<std::shared_ptr<SetLayout>> sets;
    std::vector<VkPushConstantRange> push_ranges;
    uint32_t push_words = 0;
    // Equal for layouts that are compatible for the push constants.
    size_t push_key = 0;
    // For each set, hashes of all that leads up to it: without the details, and with them.
    std::vector<std::pair<size_t, size_t>> set_keys;
    // Its members of a pipeline's record.
    Json sets_record = Json::array(), push_record = Json::array();

    // Null if there is none.
    const LayoutBinding *find(uint32_t set, uint32_t binding) const;
    // The first is never wrongly true, and the second never wrongly false.
    bool is_compatible(const Layout &other, size_t set) const;
    bool may_be_compatible(const Layout &other, size_t set) const;
};

// The set layouts must still exist. The result has no `handle`.
std::shared_ptr<Layout> make_layout(Device &device, const VkPipelineLayoutCreateInfo &info);

} // namespace predraw
