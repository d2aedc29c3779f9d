// The program's buffers, and the memory behind them, which several may share.
#pragma once

#include "device.h"

namespace predraw {

struct Memory {
    // It may be the same bytes as any other imported or exported memory.
    bool is_external = false;
    // The layer does not follow writes to images. Only a linear one can give a buffer defined contents.
    std::atomic<bool> has_linear_image{false};
    std::atomic<bool> is_freed{false};
};

struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceSize size = 0;
    bool is_copyable = false;
    // Null for a sparse buffer.
    std::shared_ptr<Memory> memory;
    VkDeviceSize memory_offset = 0;
    std::atomic<bool> is_destroyed{false};

    bool is_lost() const { return is_destroyed || (memory && memory->is_freed); }
};

struct BufferRange {
    // Null for a null descriptor.
    std::shared_ptr<Buffer> buffer;
    VkDeviceSize offset = 0, size = 0;

    // Cut to this range's end, so VK_WHOLE_SIZE works.
    BufferRange part(VkDeviceSize start, VkDeviceSize length) const;
};

BufferRange range_of(const Device &device, VkBuffer buffer, VkDeviceSize offset = 0, VkDeviceSize size = VK_WHOLE_SIZE);

} // namespace predraw
