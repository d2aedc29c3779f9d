// The layer's own command buffers come from the program's pools. So they are reset with the program's, and the
// program's locks cover them.
#include "command_buffers.h"

#include "chain.h"

#include <set>

namespace predraw {
namespace {

auto &command_buffers = *new Registry<VkCommandBuffer, CommandBuffer>;
// Goes up whenever a handle may come to mean another command buffer.
std::atomic<uint64_t> forgotten_buffers{0};

std::shared_ptr<CommandBuffer> forget_buffer(VkCommandBuffer handle) {
    ++forgotten_buffers;
    return command_buffers.take(handle);
}

} // namespace

struct CommandPool {
    explicit CommandPool(uint32_t queue_family) : family(queue_family) {}
    CommandPool(const CommandPool &) = delete;
    ~CommandPool() {
        for (const VkCommandBuffer handle : buffers) forget_buffer(handle);
    }

    uint32_t family;
    std::set<VkCommandBuffer> buffers;
};

namespace {

// Does nothing if `handle` is there already.
VkResult allocate_own(const CommandBuffer &buffer, VkCommandBuffer &handle) {
    if (handle) return VK_SUCCESS;
    const Device &device = buffer.device;
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, buffer.pool,
                                           buffer.level, 1};
    if (const VkResult result = device.vk.AllocateCommandBuffers(device.handle, &info, &handle)) return result;
    return device.set_loader_data(device.handle, handle);
}

template <class Write> VkResult record_own(const CommandBuffer &buffer, VkCommandBuffer &handle, const Write &write) {
    const Dispatch &vk = buffer.device.vk;
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                        buffer.recording->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    if (const VkResult result = allocate_own(buffer, handle)) return result;
    if (const VkResult result = vk.BeginCommandBuffer(handle, &info)) return result;
    write(handle);
    return vk.EndCommandBuffer(handle);
}

VkResult record_surroundings(CommandBuffer &buffer, size_t index) {
    TrackHandles &handles = buffer.tracks[index];
    Track &track = buffer.recording->tracks[index];
    if (track.needs_prologue())
        if (const VkResult result =
                record_own(buffer, handles.prologue, [&](auto commands) { track.write_prologue(commands); }))
            return result;
    if (!track.needs_epilogue()) return VK_SUCCESS;
    return record_own(buffer, handles.epilogue, [&](auto commands) { track.write_epilogue(commands); });
}

void forget_commands(CommandBuffer &buffer) {
    buffer.bound = {};
    buffer.recording = nullptr;
}

VKAPI_ATTR VkResult VKAPI_CALL CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                                 const VkAllocationCallbacks *allocator, VkCommandPool *pool) {
    Device &device = device_of(handle);
    if (const VkResult result = device.vk.CreateCommandPool(handle, info, allocator, pool)) return result;
    device.command_pools.add(*pool, std::make_shared<CommandPool>(info->queueFamilyIndex));
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL DestroyCommandPool(VkDevice handle, VkCommandPool pool,
                                              const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    device.command_pools.take(pool);
    device.vk.DestroyCommandPool(handle, pool, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL ResetCommandPool(VkDevice handle, VkCommandPool pool, VkCommandPoolResetFlags flags) {
    const Device &device = device_of(handle);
    const auto known = device.command_pools.find(pool);
    for (const VkCommandBuffer buffer : known->buffers) forget_commands(command_buffer_of(buffer));
    return device.vk.ResetCommandPool(handle, pool, flags);
}

VKAPI_ATTR void VKAPI_CALL FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                                              const VkCommandBuffer *freed) {
    const Device &device = device_of(handle);
    const auto known = device.command_pools.find(pool);
    std::vector<VkCommandBuffer> all;
    for (const VkCommandBuffer commands : span(freed, count)) {
        if (known->buffers.erase(commands) == 0) continue;
        const auto buffer = forget_buffer(commands);
        for (const TrackHandles &track : buffer->tracks)
            all.insert(all.end(), {track.commands, track.prologue, track.epilogue});
    }
    if (!all.empty()) device.vk.FreeCommandBuffers(handle, pool, count_of(all), all.data());
}

VKAPI_ATTR VkResult VKAPI_CALL AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                                      VkCommandBuffer *allocated) {
    Device &device = device_of(handle);
    VkResult result = device.vk.AllocateCommandBuffers(handle, info, allocated);
    if (result != VK_SUCCESS) return result;
    const auto pool = device.command_pools.find(info->commandPool);
    for (const VkCommandBuffer commands : span(allocated, info->commandBufferCount)) {
        const auto buffer = std::make_shared<CommandBuffer>(device, *info, pool->family);
        buffer->tracks.push_back({commands});
        // Other queues have commands that the layer does not know, and no draws to compare.
        if (device.records_twins && device.facts.families[pool->family].runs_shaders() && result == VK_SUCCESS)
            result = allocate_own(*buffer, buffer->tracks.emplace_back().commands);
        command_buffers.add(commands, buffer);
        pool->buffers.insert(commands);
    }
    if (result == VK_SUCCESS) return result;
    FreeCommandBuffers(handle, info->commandPool, info->commandBufferCount, allocated);
    std::fill_n(allocated, info->commandBufferCount, nullptr);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
    CommandBuffer &buffer = command_buffer_of(handle);
    forget_commands(buffer);
    for (const TrackHandles &track : buffer.tracks)
        if (const VkResult result = buffer.device.vk.ResetCommandBuffer(track.commands, flags)) return result;
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    CommandBuffer &buffer = command_buffer_of(handle);
    Device &device = buffer.device;
    forget_commands(buffer);
    const bool is_secondary = buffer.level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    buffer.recording =
        std::make_shared<Recording>(device, device.facts.families[buffer.family], is_secondary, info->flags);
    if (is_secondary) {
        if (info->pInheritanceInfo->pipelineStatistics) device.program_has_statistics = true;
        if (const auto *rendering = find_in_chain<VkCommandBufferInheritanceRenderingInfo>(
                info->pInheritanceInfo->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO))
            device.note_views(rendering->viewMask);
    }
    for (const TrackHandles &track : buffer.tracks) {
        buffer.recording->add_track(track.commands);
        if (const VkResult result = device.vk.BeginCommandBuffer(track.commands, info)) return result;
    }
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL EndCommandBuffer(VkCommandBuffer handle) {
    CommandBuffer &buffer = command_buffer_of(handle);
    buffer.bound = {};
    buffer.recording->finish();
    for (size_t i = 0; i < buffer.tracks.size(); ++i) {
        if (const VkResult result = buffer.device.vk.EndCommandBuffer(buffer.tracks[i].commands)) return result;
        if (buffer.level == VK_COMMAND_BUFFER_LEVEL_SECONDARY) continue;
        if (const VkResult result = record_surroundings(buffer, i)) return result;
    }
    return VK_SUCCESS;
}

// A secondary can be in only one primary at a time, so a twin executes the secondaries' twins.
VKAPI_ATTR void VKAPI_CALL CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                              const VkCommandBuffer *secondaries) {
    CommandBuffer &buffer = command_buffer_of(handle);
    buffer.bound = {};
    for (const VkCommandBuffer secondary : span(secondaries, count))
        buffer.recording->execute(command_buffer_of(secondary).recording);
    for (size_t i = 0; i < buffer.tracks.size(); ++i) {
        std::vector<VkCommandBuffer> executed;
        for (const VkCommandBuffer secondary : span(secondaries, count))
            executed.push_back(command_buffer_of(secondary).tracks[i].commands);
        buffer.device.vk.CmdExecuteCommands(buffer.tracks[i].commands, count, executed.data());
    }
}

} // namespace

CommandBuffer &command_buffer_of(VkCommandBuffer handle) {
    // A thread records many commands in a row to one buffer, and this spares them the registry's lock.
    static thread_local struct {
        VkCommandBuffer handle;
        uint64_t forgotten;
        CommandBuffer *buffer;
    } latest{};
    const uint64_t forgotten = forgotten_buffers;
    if (!latest.buffer || latest.handle != handle || latest.forgotten != forgotten)
        latest = {handle, forgotten, command_buffers.find(handle).get()};
    return *latest.buffer;
}

std::vector<VkPipelineBindPoint> points_with(VkShaderStageFlags stages) {
    std::vector<VkPipelineBindPoint> points;
    if (stages & (VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT))
        points.push_back(VK_PIPELINE_BIND_POINT_GRAPHICS);
    if (stages & VK_SHADER_STAGE_COMPUTE_BIT) points.push_back(VK_PIPELINE_BIND_POINT_COMPUTE);
    return points;
}

Hooks command_buffer_hooks() {
    return {PREDRAW_HOOK(CreateCommandPool),      PREDRAW_HOOK(DestroyCommandPool), PREDRAW_HOOK(ResetCommandPool),
            PREDRAW_HOOK(AllocateCommandBuffers), PREDRAW_HOOK(FreeCommandBuffers), PREDRAW_HOOK(ResetCommandBuffer),
            PREDRAW_HOOK(BeginCommandBuffer),     PREDRAW_HOOK(EndCommandBuffer),   PREDRAW_HOOK(CmdExecuteCommands)};
}

} // namespace predraw
