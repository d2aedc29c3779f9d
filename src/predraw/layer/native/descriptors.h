// The layer's copy of the buffers that descriptor sets hold.
#pragma once

#include "buffers.h"
#include "layouts.h"

namespace predraw {

struct Descriptor {
    BufferRange range;
    // It was copied from a binding that is not tracked.
    bool is_unknown = false;
};

// Descriptors in a row that are updated together, by a write or by an entry of a template.
struct DescriptorRun {
    uint32_t binding = 0, element = 0, count = 0;
    VkDescriptorType type{};
    const void *first = nullptr;
    size_t stride = 0;

    // At any alignment.
    const void *source(uint32_t index) const { return static_cast<const char *>(first) + index * stride; }
};

DescriptorRun run_of(const VkWriteDescriptorSet &write);

// Of a VkDescriptorImageInfo, a VkDescriptorBufferInfo or a VkBufferView. 0 for the types that take none of those.
size_t descriptor_size(VkDescriptorType type);

struct UpdateTemplate {
    std::vector<VkDescriptorUpdateTemplateEntry> entries;
    VkPipelineBindPoint bind_point{};

    std::vector<DescriptorRun> runs(const void *data) const;
};

struct DescriptorSet {
    explicit DescriptorSet(std::shared_ptr<SetLayout> set_layout)
        : layout(std::move(set_layout)), descriptors(layout->descriptor_count) {}

    void write(const Device &device, const DescriptorRun &run);

    // As SetLayout's `locate`. Null if it is not tracked.
    Descriptor *at(uint32_t binding, uint32_t element);

    std::shared_ptr<SetLayout> layout;
    std::vector<Descriptor> descriptors;
};

} // namespace predraw
