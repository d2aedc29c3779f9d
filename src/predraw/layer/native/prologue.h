// The preambles that run before a command buffer, each into a slot of its own.
#pragma once

#include "buffers.h"

namespace predraw {

// What a preamble reads for one draw.
struct PreambleArguments {
    // One for each of its inputs.
    std::vector<BufferRange> buffers;
    // Zero where it reads nothing, so that draws which differ only there share a slot.
    Words push;
};

class Preambles {
  public:
    Preambles(Device &owner, Scratch &storage) : device(owner), scratch(storage) {}

    // The extra set that will hold the results. Null if there is no room for another slot.
    VkDescriptorSet slot_for(const PlannedVariant &variant, const PlannedPreamble &preamble,
                             const PreambleArguments &arguments);

    bool is_empty() const { return runs.empty(); }
    void write(VkCommandBuffer commands) const;

  private:
    struct Run {
        const VariantResources *resources = nullptr;
        VkDescriptorSet own_set = VK_NULL_HANDLE, extra_set = VK_NULL_HANDLE;
        Words push;
    };

    Device &device;
    Scratch &scratch;
    // By the variant and then the arguments, which also keeps the runs of one preamble together.
    std::map<std::vector<uint64_t>, Run> runs;
};

} // namespace predraw
