#include "buffers.h"

#include "chain.h"

#include <algorithm>

namespace predraw {
namespace {

// Uniforms may be in memory that only the GPU can read, so samples are copies. Returns whether it can be copied from.
bool allow_sampling(VkBufferCreateInfo &info, ChainEditor &editor) {
    const auto allow = [](auto &usage) {
        if (usage & VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT) usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
        return (usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) != 0;
    };
    if (!find_in_chain(info.pNext, newer::buffer_usage_type)) return allow(info.usage);
    auto *usage = editor.edit<newer::Flags2CreateInfo>(info.pNext, newer::buffer_usage_type);
    return usage && allow(usage->flags);
}

void note_buffer_memory(const Device &device, VkBuffer handle, VkDeviceMemory memory, VkDeviceSize offset) {
    const auto buffer = device.buffers.find(handle);
    if (!buffer) return;
    buffer->memory = device.memories.find(memory);
    buffer->memory_offset = offset;
}

void note_image_memory(const Device &device, VkImage image, VkDeviceMemory handle) {
    const auto memory = device.memories.find(handle);
    if (memory && device.linear_images.find(image)) memory->has_linear_image = true;
}

VKAPI_ATTR VkResult VKAPI_CALL AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
                                              const VkAllocationCallbacks *allocator, VkDeviceMemory *allocated) {
    Device &device = device_of(handle);
    if (const VkResult result = device.vk.AllocateMemory(handle, info, allocator, allocated)) return result;
    const auto memory = std::make_shared<Memory>();
    memory->is_external = find_in_chain(info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR) ||
                          find_in_chain(info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT) ||
                          find_in_chain(info->pNext, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
    device.memories.add(*allocated, memory);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL FreeMemory(VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    if (const auto known = device.memories.take(memory)) known->is_freed = true;
    device.vk.FreeMemory(handle, memory, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateBuffer(VkDevice handle, const VkBufferCreateInfo *given,
                                            const VkAllocationCallbacks *allocator, VkBuffer *created) {
    Device &device = device_of(handle);
    VkBufferCreateInfo info = *given;
    ChainEditor editor;
    const auto buffer = std::make_shared<Buffer>();
    buffer->is_copyable = device.samples_buffers && allow_sampling(info, editor);
    if (const VkResult result = device.vk.CreateBuffer(handle, &info, allocator, created)) return result;
    buffer->handle = *created;
    buffer->size = info.size;
    device.buffers.add(*created, buffer);
    return VK_SUCCESS;
}

// A program may allocate before it has the buffer, and the usage that sampling adds may change what that needs.
VKAPI_ATTR void VKAPI_CALL GetDeviceBufferMemoryRequirements(VkDevice handle,
                                                             const VkDeviceBufferMemoryRequirements *given,
                                                             VkMemoryRequirements2 *needs) {
    const Device &device = device_of(handle);
    VkBufferCreateInfo info = *given->pCreateInfo;
    ChainEditor editor;
    if (device.samples_buffers) allow_sampling(info, editor);
    const VkDeviceBufferMemoryRequirements question{given->sType, given->pNext, &info};
    device.vk.GetDeviceBufferMemoryRequirements(handle, &question, needs);
}

VKAPI_ATTR void VKAPI_CALL DestroyBuffer(VkDevice handle, VkBuffer destroyed, const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    if (const auto buffer = device.buffers.take(destroyed)) buffer->is_destroyed = true;
    device.vk.DestroyBuffer(handle, destroyed, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL BindBufferMemory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory,
                                                VkDeviceSize offset) {
    const Device &device = device_of(handle);
    note_buffer_memory(device, buffer, memory, offset);
    return device.vk.BindBufferMemory(handle, buffer, memory, offset);
}

VKAPI_ATTR VkResult VKAPI_CALL BindBufferMemory2(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo *infos) {
    const Device &device = device_of(handle);
    for (const auto &info : span(infos, count)) note_buffer_memory(device, info.buffer, info.memory, info.memoryOffset);
    return device.vk.BindBufferMemory2(handle, count, infos);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateBufferView(VkDevice handle, const VkBufferViewCreateInfo *info,
                                                const VkAllocationCallbacks *allocator, VkBufferView *view) {
    Device &device = device_of(handle);
    if (const VkResult result = device.vk.CreateBufferView(handle, info, allocator, view)) return result;
    device.buffer_views.add(*view,
                            std::make_shared<BufferRange>(range_of(device, info->buffer, info->offset, info->range)));
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL DestroyBufferView(VkDevice handle, VkBufferView view,
                                             const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    device.buffer_views.take(view);
    device.vk.DestroyBufferView(handle, view, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateImage(VkDevice handle, const VkImageCreateInfo *info,
                                           const VkAllocationCallbacks *allocator, VkImage *image) {
    Device &device = device_of(handle);
    if (const VkResult result = device.vk.CreateImage(handle, info, allocator, image)) return result;
    if (info->tiling != VK_IMAGE_TILING_OPTIMAL) device.linear_images.add(*image, std::make_shared<bool>(true));
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL DestroyImage(VkDevice handle, VkImage image, const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    device.linear_images.take(image);
    device.vk.DestroyImage(handle, image, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL BindImageMemory(VkDevice handle, VkImage image, VkDeviceMemory memory,
                                               VkDeviceSize offset) {
    const Device &device = device_of(handle);
    note_image_memory(device, image, memory);
    return device.vk.BindImageMemory(handle, image, memory, offset);
}

VKAPI_ATTR VkResult VKAPI_CALL BindImageMemory2(VkDevice handle, uint32_t count, const VkBindImageMemoryInfo *infos) {
    const Device &device = device_of(handle);
    for (const auto &info : span(infos, count)) note_image_memory(device, info.image, info.memory);
    return device.vk.BindImageMemory2(handle, count, infos);
}

} // namespace

BufferRange BufferRange::part(VkDeviceSize start, VkDeviceSize length) const {
    start = std::min(start, size);
    return {buffer, offset + start, std::min(length, size - start)};
}

BufferRange range_of(const Device &device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
    const auto found = device.buffers.find(buffer);
    return found ? BufferRange{found, 0, found->size}.part(offset, size) : BufferRange{};
}

Hooks buffer_hooks() {
    return {PREDRAW_HOOK(AllocateMemory),
            PREDRAW_HOOK(FreeMemory),
            PREDRAW_HOOK(CreateBuffer),
            PREDRAW_HOOK(DestroyBuffer),
            PREDRAW_HOOK(BindBufferMemory),
            PREDRAW_HOOK(BindBufferMemory2),
            PREDRAW_HOOK(CreateBufferView),
            PREDRAW_HOOK(DestroyBufferView),
            PREDRAW_HOOK(CreateImage),
            PREDRAW_HOOK(DestroyImage),
            PREDRAW_HOOK(BindImageMemory),
            PREDRAW_HOOK(BindImageMemory2),
            PREDRAW_HOOK(GetDeviceBufferMemoryRequirements)};
}

} // namespace predraw
