// The program's command buffers, and the state that they have while it records them.
#pragma once

#include "bound_sets.h"
#include "bound_shaders.h"
#include "push_constants.h"
#include "recording.h"

namespace predraw {

// Graphics and compute each have their own.
struct BindPoint {
    BoundShaders shaders;
    BoundSets sets;
};

// What the driver forgets at the start of a command buffer, and after it has executed a secondary one.
struct BoundState {
    // By VkPipelineBindPoint.
    std::array<BindPoint, 2> points;
    PushConstants push;
    bool has_transform_feedback = false;

    // Null for ray tracing.
    BindPoint *at(VkPipelineBindPoint point) { return point < points.size() ? &points[point] : nullptr; }
};

// The bind points that have any of the stages.
std::vector<VkPipelineBindPoint> points_with(VkShaderStageFlags stages);

struct CommandBuffer {
    CommandBuffer(Device &owner, const VkCommandBufferAllocateInfo &info, uint32_t queue_family)
        : device(owner), pool(info.commandPool), level(info.level), family(queue_family) {}

    Device &device;
    VkCommandPool pool;
    VkCommandBufferLevel level;
    uint32_t family;
    // The first has the program's handle. A comparison adds a twin, which gets the same commands and the variants.
    std::vector<TrackHandles> tracks;

    // Null until it is begun.
    std::shared_ptr<Recording> recording;
    BoundState bound;

    // The one that gets the variants.
    VkCommandBuffer swapped() const { return tracks.back().commands; }

    template <auto command, class... Arguments> void forward(Arguments... arguments) const {
        for (const TrackHandles &track : tracks) (device.vk.*command)(track.commands, arguments...);
    }
};

CommandBuffer &command_buffer_of(VkCommandBuffer handle);

// A hook that shows `note` the command's arguments, and then records it.
template <auto command, auto note, class... Arguments>
VKAPI_ATTR void VKAPI_CALL noted(VkCommandBuffer handle, Arguments... arguments) {
    CommandBuffer &buffer = command_buffer_of(handle);
    note(buffer, arguments...);
    buffer.forward<command>(arguments...);
}
#define PREDRAW_NOTED(name, note) PREDRAW_HOOK_AS(name, noted<&Dispatch::name, note>)

// The same for an `action` that has no use for the arguments.
template <auto command, auto action, class... Arguments>
VKAPI_ATTR void VKAPI_CALL preceded(VkCommandBuffer handle, Arguments... arguments) {
    CommandBuffer &buffer = command_buffer_of(handle);
    action(buffer);
    buffer.forward<command>(arguments...);
}
#define PREDRAW_PRECEDED(name, action) PREDRAW_HOOK_AS(name, preceded<&Dispatch::name, action>)

} // namespace predraw
