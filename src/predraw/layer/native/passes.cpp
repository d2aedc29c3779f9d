// Render passes and the program's queries, which both limit where the layer's commands may go.
#include "chain.h"
#include "command_buffers.h"

namespace predraw {
namespace {

void stop_timers(CommandBuffer &buffer) { buffer.recording->stop_timers(); }

void begin_rendering(CommandBuffer &buffer, const VkRenderingInfo *info) {
    buffer.device.note_views(info->viewMask);
    buffer.recording->note_rendering((info->flags & VK_RENDERING_RESUMING_BIT) != 0,
                                     (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo *info,
                                                const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    Device &device = device_of(handle);
    if (const auto *views = find_in_chain<VkRenderPassMultiviewCreateInfo>(
            info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO))
        for (const uint32_t mask : span(views->pViewMasks, views->subpassCount)) device.note_views(mask);
    return device.vk.CreateRenderPass(handle, info, allocator, pass);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                                                 const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    Device &device = device_of(handle);
    for (const auto &subpass : span(info->pSubpasses, info->subpassCount)) device.note_views(subpass.viewMask);
    return device.vk.CreateRenderPass2(handle, info, allocator, pass);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateQueryPool(VkDevice handle, const VkQueryPoolCreateInfo *info,
                                               const VkAllocationCallbacks *allocator, VkQueryPool *pool) {
    Device &device = device_of(handle);
    if (info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS) device.program_has_statistics = true;
    return device.vk.CreateQueryPool(handle, info, allocator, pool);
}

} // namespace

Hooks pass_hooks() {
    return {PREDRAW_HOOK(CreateRenderPass),
            PREDRAW_HOOK(CreateRenderPass2),
            PREDRAW_HOOK(CreateQueryPool),
            PREDRAW_NOTED(CmdBeginRendering, begin_rendering),
            PREDRAW_PRECEDED(CmdEndRendering, stop_timers),
            PREDRAW_PRECEDED(CmdEndRendering2, stop_timers),
            PREDRAW_PRECEDED(CmdNextSubpass, stop_timers),
            PREDRAW_PRECEDED(CmdNextSubpass2, stop_timers),
            PREDRAW_PRECEDED(CmdEndRenderPass, stop_timers),
            PREDRAW_PRECEDED(CmdEndRenderPass2, stop_timers),
            PREDRAW_PRECEDED(CmdBeginQuery, stop_timers),
            PREDRAW_PRECEDED(CmdBeginQueryIndexed, stop_timers)};
}

} // namespace predraw
