// The commands, other than draws, after which a buffer may hold something new.
#include "command_buffers.h"

namespace predraw {
namespace {

void note_write(CommandBuffer &buffer, VkBuffer target, VkDeviceSize offset, VkDeviceSize size = VK_WHOLE_SIZE) {
    buffer.recording->writes.add(range_of(buffer.device, target, offset, size));
}

void note_unknown_write(CommandBuffer &buffer) { buffer.recording->writes.add_unknown(); }

template <class Region>
void note_copy(CommandBuffer &buffer, VkBuffer, VkBuffer target, uint32_t count, const Region *regions) {
    for (const Region &region : span(regions, count)) note_write(buffer, target, region.dstOffset, region.size);
}

void note_copy2(CommandBuffer &buffer, const VkCopyBufferInfo2 *info) {
    note_copy(buffer, info->srcBuffer, info->dstBuffer, info->regionCount, info->pRegions);
}

template <class Region>
void note_image_copy(CommandBuffer &buffer, VkImage, VkImageLayout, VkBuffer target, uint32_t count,
                     const Region *regions) {
    for (const Region &region : span(regions, count)) note_write(buffer, target, region.bufferOffset);
}

void note_image_copy2(CommandBuffer &buffer, const VkCopyImageToBufferInfo2 *info) {
    note_image_copy(buffer, info->srcImage, info->srcImageLayout, info->dstBuffer, info->regionCount, info->pRegions);
}

template <class Data>
void note_update(CommandBuffer &buffer, VkBuffer target, VkDeviceSize offset, VkDeviceSize size, Data) {
    note_write(buffer, target, offset, size);
}

void note_query_copy(CommandBuffer &buffer, VkQueryPool, uint32_t, uint32_t, VkBuffer target, VkDeviceSize offset,
                     VkDeviceSize, VkFlags) {
    note_write(buffer, target, offset);
}

void note_marker(CommandBuffer &buffer, uint64_t /*stage*/, VkBuffer target, VkDeviceSize offset, uint32_t) {
    note_write(buffer, target, offset, word_size);
}

// Before it is acquired from another queue family, a buffer's contents are undefined.
template <class Barrier> void note_ownership(CommandBuffer &buffer, Span<Barrier> barriers) {
    for (const Barrier &barrier : barriers) {
        if (barrier.srcQueueFamilyIndex == barrier.dstQueueFamilyIndex) continue;
        note_write(buffer, barrier.buffer, barrier.offset, barrier.size);
        if (barrier.dstQueueFamilyIndex != buffer.family) buffer.recording->releases_buffer = true;
    }
}

void note_barrier(CommandBuffer &buffer, VkFlags, VkFlags, VkFlags, uint32_t, const VkMemoryBarrier *, uint32_t count,
                  const VkBufferMemoryBarrier *barriers, uint32_t, const VkImageMemoryBarrier *) {
    note_ownership(buffer, span(barriers, count));
}

void note_barrier2(CommandBuffer &buffer, const VkDependencyInfo *info) {
    note_ownership(buffer, span(info->pBufferMemoryBarriers, info->bufferMemoryBarrierCount));
}

void note_feedback_buffers(CommandBuffer &buffer, uint32_t, uint32_t count, const VkBuffer *targets,
                           const VkDeviceSize *offsets, const VkDeviceSize *sizes) {
    for (uint32_t i = 0; i < count; ++i) note_write(buffer, targets[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE);
}

} // namespace

Hooks write_hooks() {
    return {
        PREDRAW_NOTED(CmdCopyBuffer, note_copy<VkBufferCopy>), PREDRAW_NOTED(CmdCopyBuffer2, note_copy2),
        PREDRAW_NOTED(CmdCopyImageToBuffer, note_image_copy<VkBufferImageCopy>),
        PREDRAW_NOTED(CmdCopyImageToBuffer2, note_image_copy2),
        PREDRAW_NOTED(CmdUpdateBuffer, note_update<const void *>), PREDRAW_NOTED(CmdFillBuffer, note_update<uint32_t>),
        PREDRAW_NOTED(CmdCopyQueryPoolResults, note_query_copy), PREDRAW_NOTED(CmdWriteBufferMarker, note_marker),
        PREDRAW_NOTED(CmdWriteBufferMarker2, note_marker), PREDRAW_NOTED(CmdPipelineBarrier, note_barrier),
        PREDRAW_NOTED(CmdPipelineBarrier2, note_barrier2),
        PREDRAW_NOTED(CmdBindTransformFeedbackBuffers, note_feedback_buffers),
        // The host may write anything before it sets an event.
        PREDRAW_PRECEDED(CmdWaitEvents, note_unknown_write), PREDRAW_PRECEDED(CmdWaitEvents2, note_unknown_write),
        // These write through addresses.
        PREDRAW_PRECEDED(CmdBuildAccelerationStructures, note_unknown_write),
        PREDRAW_PRECEDED(CmdBuildAccelerationStructuresIndirect, note_unknown_write),
        PREDRAW_PRECEDED(CmdCopyAccelerationStructure, note_unknown_write),
        PREDRAW_PRECEDED(CmdCopyAccelerationStructureToMemory, note_unknown_write),
        PREDRAW_PRECEDED(CmdCopyMemoryToAccelerationStructure, note_unknown_write),
        PREDRAW_PRECEDED(CmdTraceRays, note_unknown_write), PREDRAW_PRECEDED(CmdTraceRaysIndirect, note_unknown_write),
        PREDRAW_PRECEDED(CmdTraceRaysIndirect2, note_unknown_write)};
}

} // namespace predraw
