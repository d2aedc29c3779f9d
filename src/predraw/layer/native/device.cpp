#include "device.h"

namespace predraw {

void Device::note_views(uint32_t view_mask) {
    const auto views = static_cast<uint32_t>(__builtin_popcount(view_mask));
    uint32_t known = most_views;
    while (known < views && !most_views.compare_exchange_weak(known, views)) {}
}

void Device::barrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkAccessFlags written,
                     VkPipelineStageFlags to, VkAccessFlags accessed) const {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, written, accessed};
    vk.CmdPipelineBarrier(commands, from, to, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

} // namespace predraw
