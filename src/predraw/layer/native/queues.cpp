// Puts each prologue and epilogue beside its command buffer, in the same batch. So a prologue runs after the batch's
// semaphore waits and earlier uploads, and the program's own fences and semaphores cover all that the layer adds.
#include "chain.h"
#include "command_buffers.h"

namespace predraw {
namespace {

// The two kinds of submission differ in how they list command buffers.
Span<VkCommandBuffer> entries_of(const VkSubmitInfo &batch) {
    return span(batch.pCommandBuffers, batch.commandBufferCount);
}
Span<VkCommandBufferSubmitInfo> entries_of(const VkSubmitInfo2 &batch) {
    return span(batch.pCommandBufferInfos, batch.commandBufferInfoCount);
}
VkCommandBuffer handle_of(VkCommandBuffer entry) { return entry; }
VkCommandBuffer handle_of(const VkCommandBufferSubmitInfo &entry) { return entry.commandBuffer; }
VkCommandBuffer with_handle(VkCommandBuffer, VkCommandBuffer handle) { return handle; }
VkCommandBufferSubmitInfo with_handle(VkCommandBufferSubmitInfo entry, VkCommandBuffer handle) {
    entry.commandBuffer = handle;
    return entry;
}

// Owns what a changed batch points to.
template <class Entry> struct BatchStorage {
    std::vector<Entry> entries;
    ChainEditor editor;
    VkDeviceGroupSubmitInfo group{};
    Words device_masks;
};

void point_to(VkSubmitInfo2 &batch, BatchStorage<VkCommandBufferSubmitInfo> &storage) {
    batch.commandBufferInfoCount = count_of(storage.entries);
    batch.pCommandBufferInfos = storage.entries.data();
}

void point_to(VkSubmitInfo &batch, BatchStorage<VkCommandBuffer> &storage) {
    constexpr VkStructureType type = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO;
    const bool has_grown = batch.commandBufferCount != storage.entries.size();
    batch.commandBufferCount = count_of(storage.entries);
    batch.pCommandBuffers = storage.entries.data();
    const auto *group = find_in_chain<VkDeviceGroupSubmitInfo>(batch.pNext, type);
    if (!group || !has_grown) return;
    // It has a mask for each command buffer. The layer adds none where there are several GPUs.
    storage.device_masks.assign(storage.entries.size(), 1);
    storage.group = *group;
    storage.group.commandBufferCount = batch.commandBufferCount;
    storage.group.pCommandBufferDeviceMasks = storage.device_masks.data();
    storage.editor.remove(batch.pNext, type);
    storage.group.pNext = batch.pNext;
    batch.pNext = &storage.group;
}

template <class Entry>
std::vector<Entry> surround(Device &device, Span<Entry> given, std::vector<Execution> &executions) {
    std::vector<Entry> entries;
    // While a render pass is suspended, its command buffers and their epilogues wait here, and their prologues go
    // ahead.
    std::vector<Entry> chain, epilogues;
    bool is_suspended = false;
    for (const Entry &entry : given) {
        const CommandBuffer &buffer = command_buffer_of(handle_of(entry));
        const Execution &execution =
            executions.emplace_back(device.submissions.prepare(buffer.recording, executions.size()));
        const Recording &recording = *execution.recording;
        const TrackHandles &handles =
            execution.track == &recording.tracks.front() ? buffer.tracks.front() : buffer.tracks.back();
        if (execution.track->needs_prologue()) entries.push_back(with_handle(entry, handles.prologue));
        chain.push_back(with_handle(entry, handles.commands));
        if (execution.has_epilogue) epilogues.push_back(with_handle(entry, handles.epilogue));
        is_suspended = recording.suspends_pass || (is_suspended && !recording.resumes_pass);
        if (is_suspended && &entry + 1 != given.end()) continue;
        for (std::vector<Entry> *waiting : {&chain, &epilogues}) {
            entries.insert(entries.end(), waiting->begin(), waiting->end());
            waiting->clear();
        }
    }
    return entries;
}

template <auto submit, class Entry, class Batch>
VKAPI_ATTR VkResult VKAPI_CALL submit_batches(VkQueue queue, uint32_t count, const Batch *given, VkFence fence) {
    Device &device = device_of(queue);
    device.submissions.collect();
    std::vector<Batch> batches(given, given + count);
    std::vector<BatchStorage<Entry>> storage(count);
    std::vector<Execution> executions;
    for (uint32_t i = 0; i < count; ++i) {
        storage[i].entries = surround(device, entries_of(batches[i]), executions);
        point_to(batches[i], storage[i]);
    }
    const VkResult result = (device.vk.*submit)(queue, count, batches.data(), fence);
    if (result == VK_SUCCESS && !executions.empty()) device.submissions.note_submitted(std::move(executions));
    return result;
}

// The program may well crash or exit after a wait, before it submits again.
template <auto wait, class Handle, class... Arguments>
VKAPI_ATTR VkResult VKAPI_CALL then_collect(Handle handle, Arguments... arguments) {
    Device &device = device_of(handle);
    const VkResult result = (device.vk.*wait)(handle, arguments...);
    if (result == VK_SUCCESS) device.submissions.collect();
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL QueuePresent(VkQueue queue, const VkPresentInfoKHR *info) {
    Device &device = device_of(queue);
    device.ledger.update([](RunTotals &run) { ++run.presents; });
    return device.vk.QueuePresent(queue, info);
}

} // namespace

#define PREDRAW_WAIT(name) PREDRAW_HOOK_AS(name, then_collect<&Dispatch::name>)

Hooks queue_hooks() {
    return {PREDRAW_HOOK_AS(QueueSubmit, submit_batches<&Dispatch::QueueSubmit, VkCommandBuffer>),
            PREDRAW_HOOK_AS(QueueSubmit2, submit_batches<&Dispatch::QueueSubmit2, VkCommandBufferSubmitInfo>),
            PREDRAW_HOOK(QueuePresent),
            PREDRAW_WAIT(WaitForFences),
            PREDRAW_WAIT(GetFenceStatus),
            PREDRAW_WAIT(WaitSemaphores),
            PREDRAW_WAIT(QueueWaitIdle),
            PREDRAW_WAIT(DeviceWaitIdle)};
}

} // namespace predraw
