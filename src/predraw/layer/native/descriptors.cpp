#include "descriptors.h"

#include <cstring>
#include <set>

namespace predraw {

struct DescriptorPool {
    std::set<VkDescriptorSet> sets;
};

namespace {

// `source` is a VkDescriptorBufferInfo or a VkBufferView, at any alignment.
Descriptor read_descriptor(const Device &device, VkDescriptorType type, const void *source) {
    if (type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
        VkBufferView handle = VK_NULL_HANDLE;
        std::memcpy(static_cast<void *>(&handle), source, sizeof(VkBufferView));
        const auto view = device.buffer_views.find(handle);
        return {view ? *view : BufferRange{}};
    }
    VkDescriptorBufferInfo info;
    std::memcpy(&info, source, sizeof info);
    return {range_of(device, info.buffer, info.offset, info.range)};
}

bool holds_buffers(VkDescriptorType type) { return LayoutBinding{0, type}.is_tracked(); }

void copy_descriptors(const Device &device, const VkCopyDescriptorSet &copy) {
    const auto source = device.descriptor_sets.find(copy.srcSet),
               destination = device.descriptor_sets.find(copy.dstSet);
    for (uint32_t i = 0; destination && i < copy.descriptorCount; ++i) {
        const Descriptor *from = source ? source->at(copy.srcBinding, copy.srcArrayElement + i) : nullptr;
        if (Descriptor *to = destination->at(copy.dstBinding, copy.dstArrayElement + i))
            *to = from ? *from : Descriptor{{}, true};
    }
}

void forget_sets(Device &device, VkDescriptorPool handle) {
    if (const auto pool = device.descriptor_pools.take(handle))
        for (const VkDescriptorSet set : pool->sets) device.descriptor_sets.take(set);
}

VKAPI_ATTR VkResult VKAPI_CALL AllocateDescriptorSets(VkDevice handle, const VkDescriptorSetAllocateInfo *info,
                                                      VkDescriptorSet *sets) {
    Device &device = device_of(handle);
    if (const VkResult result = device.vk.AllocateDescriptorSets(handle, info, sets)) return result;
    auto pool = device.descriptor_pools.find(info->descriptorPool);
    if (!pool) device.descriptor_pools.add(info->descriptorPool, pool = std::make_shared<DescriptorPool>());
    for (uint32_t i = 0; i < info->descriptorSetCount; ++i) {
        const auto layout = device.set_layouts.find(info->pSetLayouts[i]);
        device.descriptor_sets.add(sets[i], layout ? std::make_shared<DescriptorSet>(layout) : nullptr);
        pool->sets.insert(sets[i]);
    }
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL FreeDescriptorSets(VkDevice handle, VkDescriptorPool owner, uint32_t count,
                                                  const VkDescriptorSet *sets) {
    Device &device = device_of(handle);
    const auto pool = device.descriptor_pools.find(owner);
    for (const VkDescriptorSet set : span(sets, count))
        if (pool && pool->sets.erase(set)) device.descriptor_sets.take(set);
    return device.vk.FreeDescriptorSets(handle, owner, count, sets);
}

VKAPI_ATTR VkResult VKAPI_CALL ResetDescriptorPool(VkDevice handle, VkDescriptorPool pool,
                                                   VkDescriptorPoolResetFlags flags) {
    Device &device = device_of(handle);
    forget_sets(device, pool);
    return device.vk.ResetDescriptorPool(handle, pool, flags);
}

VKAPI_ATTR void VKAPI_CALL DestroyDescriptorPool(VkDevice handle, VkDescriptorPool pool,
                                                 const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    forget_sets(device, pool);
    device.vk.DestroyDescriptorPool(handle, pool, allocator);
}

VKAPI_ATTR void VKAPI_CALL UpdateDescriptorSets(VkDevice handle, uint32_t write_count,
                                                const VkWriteDescriptorSet *writes, uint32_t copy_count,
                                                const VkCopyDescriptorSet *copies) {
    const Device &device = device_of(handle);
    for (const auto &write : span(writes, write_count))
        if (const auto set = device.descriptor_sets.find(write.dstSet)) set->write(device, run_of(write));
    for (const auto &copy : span(copies, copy_count)) copy_descriptors(device, copy);
    device.vk.UpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateDescriptorUpdateTemplate(VkDevice handle,
                                                              const VkDescriptorUpdateTemplateCreateInfo *info,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkDescriptorUpdateTemplate *created) {
    Device &device = device_of(handle);
    if (const VkResult result = device.vk.CreateDescriptorUpdateTemplate(handle, info, allocator, created))
        return result;
    const auto update = std::make_shared<UpdateTemplate>();
    update->entries.assign(info->pDescriptorUpdateEntries,
                           info->pDescriptorUpdateEntries + info->descriptorUpdateEntryCount);
    if (info->templateType != VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET)
        update->bind_point = info->pipelineBindPoint;
    device.update_templates.add(*created, update);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL DestroyDescriptorUpdateTemplate(VkDevice handle, VkDescriptorUpdateTemplate update,
                                                           const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    device.update_templates.take(update);
    device.vk.DestroyDescriptorUpdateTemplate(handle, update, allocator);
}

VKAPI_ATTR void VKAPI_CALL UpdateDescriptorSetWithTemplate(VkDevice handle, VkDescriptorSet updated,
                                                           VkDescriptorUpdateTemplate with, const void *data) {
    const Device &device = device_of(handle);
    const auto set = device.descriptor_sets.find(updated);
    const auto update = device.update_templates.find(with);
    if (set && update)
        for (const DescriptorRun &run : update->runs(data)) set->write(device, run);
    device.vk.UpdateDescriptorSetWithTemplate(handle, updated, with, data);
}

} // namespace

size_t descriptor_size(VkDescriptorType type) {
    if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
        return sizeof(VkBufferView);
    if (type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
        return sizeof(VkDescriptorImageInfo);
    return type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC ? sizeof(VkDescriptorBufferInfo) : 0;
}

DescriptorRun run_of(const VkWriteDescriptorSet &write) {
    const VkDescriptorType type = write.descriptorType;
    const void *first = write.pImageInfo;
    if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
        first = static_cast<const void *>(write.pTexelBufferView);
    else if (holds_buffers(type)) first = write.pBufferInfo;
    return {write.dstBinding, write.dstArrayElement, write.descriptorCount, type, first, descriptor_size(type)};
}

std::vector<DescriptorRun> UpdateTemplate::runs(const void *data) const {
    std::vector<DescriptorRun> found;
    found.reserve(entries.size());
    for (const auto &[binding, element, count, type, offset, stride] : entries)
        found.push_back({binding, element, count, type, static_cast<const char *>(data) + offset, stride});
    return found;
}

void DescriptorSet::write(const Device &device, const DescriptorRun &run) {
    for (uint32_t i = 0; holds_buffers(run.type) && i < run.count; ++i)
        if (Descriptor *descriptor = at(run.binding, run.element + i))
            *descriptor = read_descriptor(device, run.type, run.source(i));
}

Descriptor *DescriptorSet::at(uint32_t binding, uint32_t element) {
    const LayoutBinding *found = layout->locate(binding, element);
    return found && found->is_tracked() ? &descriptors[found->first_descriptor + element] : nullptr;
}

Hooks descriptor_hooks() {
    return {PREDRAW_HOOK(AllocateDescriptorSets),
            PREDRAW_HOOK(FreeDescriptorSets),
            PREDRAW_HOOK(ResetDescriptorPool),
            PREDRAW_HOOK(DestroyDescriptorPool),
            PREDRAW_HOOK(UpdateDescriptorSets),
            PREDRAW_HOOK(CreateDescriptorUpdateTemplate),
            PREDRAW_HOOK(DestroyDescriptorUpdateTemplate),
            PREDRAW_HOOK(UpdateDescriptorSetWithTemplate)};
}

} // namespace predraw
