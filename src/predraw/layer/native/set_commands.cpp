// The commands that bind or push descriptors.
#include "command_buffers.h"

namespace predraw {
namespace {

void note_sets(CommandBuffer &buffer, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
               uint32_t count, const VkDescriptorSet *sets, uint32_t offset_count, const uint32_t *offsets) {
    const Device &device = buffer.device;
    if (BindPoint *bound = buffer.bound.at(point))
        bound->sets.bind(device, device.layouts.find(layout), first, span(sets, count), span(offsets, offset_count));
}

void note_sets2(CommandBuffer &buffer, const newer::BindDescriptorSetsInfo *info) {
    for (const VkPipelineBindPoint point : points_with(info->stageFlags))
        note_sets(buffer, point, info->layout, info->firstSet, info->descriptorSetCount, info->pDescriptorSets,
                  info->dynamicOffsetCount, info->pDynamicOffsets);
}

void note_pushed_set(CommandBuffer &buffer, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t set,
                     uint32_t count, const VkWriteDescriptorSet *writes) {
    std::vector<DescriptorRun> runs;
    for (const VkWriteDescriptorSet &write : span(writes, count)) runs.push_back(run_of(write));
    if (BindPoint *bound = buffer.bound.at(point))
        bound->sets.push(buffer.device, buffer.device.layouts.find(layout), set, runs);
}

void note_pushed_set2(CommandBuffer &buffer, const newer::PushDescriptorSetInfo *info) {
    for (const VkPipelineBindPoint point : points_with(info->stageFlags))
        note_pushed_set(buffer, point, info->layout, info->set, info->descriptorWriteCount, info->pDescriptorWrites);
}

void note_template(CommandBuffer &buffer, VkDescriptorUpdateTemplate handle, VkPipelineLayout layout, uint32_t set,
                   const void *data) {
    const Device &device = buffer.device;
    const auto update = device.update_templates.find(handle);
    if (BindPoint *bound = buffer.bound.at(update->bind_point))
        bound->sets.push(device, device.layouts.find(layout), set, update->runs(data));
}

void note_template2(CommandBuffer &buffer, const newer::PushDescriptorSetWithTemplateInfo *info) {
    note_template(buffer, info->descriptorUpdateTemplate, info->layout, info->set, info->pData);
}

void note_descriptor_buffers(CommandBuffer &buffer) {
    for (BindPoint &bound : buffer.bound.points) bound.sets.note_descriptor_buffers();
}

} // namespace

Hooks bound_set_hooks() {
    return {PREDRAW_NOTED(CmdBindDescriptorSets, note_sets),
            PREDRAW_NOTED(CmdBindDescriptorSets2, note_sets2),
            PREDRAW_NOTED(CmdPushDescriptorSet, note_pushed_set),
            PREDRAW_NOTED(CmdPushDescriptorSet2, note_pushed_set2),
            PREDRAW_NOTED(CmdPushDescriptorSetWithTemplate, note_template),
            PREDRAW_NOTED(CmdPushDescriptorSetWithTemplate2, note_template2),
            PREDRAW_PRECEDED(CmdBindDescriptorBuffers, note_descriptor_buffers),
            PREDRAW_PRECEDED(CmdSetDescriptorBufferOffsets, note_descriptor_buffers),
            PREDRAW_PRECEDED(CmdSetDescriptorBufferOffsets2, note_descriptor_buffers),
            PREDRAW_PRECEDED(CmdBindDescriptorBufferEmbeddedSamplers, note_descriptor_buffers),
            PREDRAW_PRECEDED(CmdBindDescriptorBufferEmbeddedSamplers2, note_descriptor_buffers)};
}

} // namespace predraw
