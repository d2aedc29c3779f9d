// Chooses what a draw runs. A recorded draw cannot fall back later, so every condition is settled here.
#pragma once

#include "command_buffers.h"

namespace predraw {

// What a draw asks for. Nothing is known of an indirect one.
struct Work {
    bool is_known = false;
    uint64_t vertices = 0, workgroups = 0;

    uint64_t amount() const { return vertices + workgroups; }
};

struct Choice {
    Reason reason = Reason::none;
    // Null for the original.
    const PlannedVariant *variant = nullptr;
    VkDescriptorSet extra_set = VK_NULL_HANDLE;
};

// The first variant that is provably right here, or why there is none. The draw's own writes must be in the log
// already.
Choice choose_variant(CommandBuffer &buffer, const BindPoint &bound, const Pipeline &pipeline, Work work);

// Counts what would keep a preamble from this draw, so that a plan can do without one.
void count_obstacles(const Recording &recording, const BoundSets &sets, const Pipeline &pipeline, Counts &counts);

} // namespace predraw
