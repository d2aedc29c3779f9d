// The descriptor sets that the program has bound at one bind point.
//
// Binding the layer's own set disturbs some of them, by Vulkan's rules of layout compatibility. Those are bound again
// right after the draw, so the program's later commands meet the state that they expect.
#pragma once

#include "descriptors.h"

namespace predraw {

struct PushedDescriptor {
    VkDescriptorType type{};
    union {
        VkDescriptorImageInfo image;
        VkDescriptorBufferInfo buffer;
        VkBufferView view;
    } value{};
};

struct BoundSet {
    // The one that it was bound with. Null where nothing is bound.
    std::shared_ptr<Layout> layout;
    std::shared_ptr<DescriptorSet> contents;
    // Null if it was pushed.
    VkDescriptorSet handle = VK_NULL_HANDLE;
    Words dynamic_offsets;
    // By binding and element.
    std::map<std::pair<uint32_t, uint32_t>, PushedDescriptor> pushed;
    bool is_restorable = true;
};

class BoundSets {
  public:
    void bind(const Device &device, const std::shared_ptr<Layout> &layout, uint32_t first,
              Span<VkDescriptorSet> handles, Span<uint32_t> dynamic_offsets);
    void push(const Device &device, const std::shared_ptr<Layout> &layout, uint32_t set,
              const std::vector<DescriptorRun> &runs);
    // Binding a set would undo descriptor buffers, which the layer does not follow.
    void note_descriptor_buffers() { has_descriptor_buffers = true; }

    // What a pipeline with this layout reads there, with its dynamic offset. Nothing if that is not known.
    std::optional<BufferRange> resolve(const Layout &layout, const Place &place) const;

    bool can_bind_extra(const Layout &layout) const;
    void bind_extra(const Device &device, VkCommandBuffer commands, VkPipelineBindPoint point, const Layout &layout,
                    VkDescriptorSet set);
    void restore(const Device &device, VkCommandBuffer commands, VkPipelineBindPoint point);

  private:
    // Forgets the sets that binding this one disturbs.
    BoundSet &replace(const Layout &layout, uint32_t set);
    Words disturbed_by_extra(const Layout &layout) const;

    std::vector<BoundSet> sets;
    bool has_descriptor_buffers = false;
    // The layer's set and its layout, while they are known to be still bound.
    std::pair<VkDescriptorSet, VkPipelineLayout> extra;
    Words disturbed;
};

} // namespace predraw
