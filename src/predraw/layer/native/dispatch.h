// The device functions of the next layer or the driver.
//
// A name stands for all its spellings: CmdDispatchBase is also vkCmdDispatchBaseKHR. X takes the name and the suffix of
// its type in the oldest headers. NEWER takes a name that those lack.
#pragma once

#include "api.h"

// clang-format off
#define PREDRAW_FUNCTIONS(X, NEWER) \
    X(DestroyDevice, ) X(CreateShaderModule, ) X(DestroyShaderModule, ) X(CreateDescriptorSetLayout, ) \
    X(DestroyDescriptorSetLayout, ) X(CreatePipelineLayout, ) X(DestroyPipelineLayout, ) \
    X(CreateGraphicsPipelines, ) X(CreateComputePipelines, ) X(DestroyPipeline, ) NEWER(CreateShaders) \
    NEWER(DestroyShader) X(AllocateMemory, ) X(FreeMemory, ) X(MapMemory, ) X(CreateBuffer, ) X(DestroyBuffer, ) \
    X(GetBufferMemoryRequirements, ) X(GetDeviceBufferMemoryRequirements, ) X(BindBufferMemory, ) \
    X(BindBufferMemory2, ) X(CreateBufferView, ) X(DestroyBufferView, ) X(CreateImage, ) X(DestroyImage, ) \
    X(BindImageMemory, ) X(BindImageMemory2, ) \
    X(CreateDescriptorPool, ) X(DestroyDescriptorPool, ) X(ResetDescriptorPool, ) X(AllocateDescriptorSets, ) \
    X(FreeDescriptorSets, ) X(UpdateDescriptorSets, ) X(CreateDescriptorUpdateTemplate, ) \
    X(DestroyDescriptorUpdateTemplate, ) X(UpdateDescriptorSetWithTemplate, ) X(CreateRenderPass, ) \
    X(CreateRenderPass2, ) X(CreateQueryPool, ) X(DestroyQueryPool, ) \
    X(CreateCommandPool, ) X(DestroyCommandPool, ) X(ResetCommandPool, ) X(AllocateCommandBuffers, ) \
    X(FreeCommandBuffers, ) X(BeginCommandBuffer, ) X(EndCommandBuffer, ) X(ResetCommandBuffer, ) \
    X(GetFenceStatus, ) X(WaitForFences, ) X(WaitSemaphores, ) X(QueueWaitIdle, ) \
    X(DeviceWaitIdle, ) X(QueueSubmit, ) X(QueueSubmit2, ) X(QueuePresent, KHR)

// The commands that the layer takes note of.
#define PREDRAW_WATCHED_COMMANDS(X, NEWER) \
    X(CmdBindPipeline, ) NEWER(CmdBindShaders) X(CmdBindDescriptorSets, ) NEWER(CmdBindDescriptorSets2) \
    X(CmdPushDescriptorSet, KHR) NEWER(CmdPushDescriptorSet2) X(CmdPushDescriptorSetWithTemplate, KHR) \
    NEWER(CmdPushDescriptorSetWithTemplate2) X(CmdPushConstants, ) NEWER(CmdPushConstants2) \
    X(CmdBindDescriptorBuffers, EXT) X(CmdSetDescriptorBufferOffsets, EXT) NEWER(CmdSetDescriptorBufferOffsets2) \
    X(CmdBindDescriptorBufferEmbeddedSamplers, EXT) NEWER(CmdBindDescriptorBufferEmbeddedSamplers2) X(CmdDraw, ) \
    X(CmdDrawIndexed, ) X(CmdDrawIndirect, ) X(CmdDrawIndexedIndirect, ) X(CmdDrawIndirectCount, ) \
    X(CmdDrawIndexedIndirectCount, ) X(CmdDrawIndirectByteCount, EXT) X(CmdDrawMulti, EXT) \
    X(CmdDrawMultiIndexed, EXT) X(CmdDrawMeshTasks, EXT) X(CmdDrawMeshTasksIndirect, EXT) \
    X(CmdDrawMeshTasksIndirectCount, EXT) X(CmdDispatch, ) X(CmdDispatchBase, ) X(CmdDispatchIndirect, ) \
    X(CmdCopyBuffer, ) X(CmdCopyBuffer2, ) X(CmdCopyImageToBuffer, ) X(CmdCopyImageToBuffer2, ) X(CmdUpdateBuffer, ) \
    X(CmdFillBuffer, ) X(CmdCopyQueryPoolResults, ) X(CmdWriteBufferMarker, AMD) X(CmdWriteBufferMarker2, AMD) \
    X(CmdPipelineBarrier, ) X(CmdPipelineBarrier2, ) X(CmdWaitEvents, ) X(CmdWaitEvents2, ) \
    X(CmdBindTransformFeedbackBuffers, EXT) X(CmdBeginTransformFeedback, EXT) X(CmdEndTransformFeedback, EXT) \
    X(CmdBuildAccelerationStructures, KHR) X(CmdBuildAccelerationStructuresIndirect, KHR) \
    X(CmdCopyAccelerationStructure, KHR) X(CmdCopyAccelerationStructureToMemory, KHR) \
    X(CmdCopyMemoryToAccelerationStructure, KHR) X(CmdTraceRays, KHR) X(CmdTraceRaysIndirect, KHR) \
    X(CmdTraceRaysIndirect2, KHR) X(CmdNextSubpass, ) X(CmdNextSubpass2, ) X(CmdEndRenderPass, ) \
    X(CmdEndRenderPass2, ) X(CmdBeginRendering, ) X(CmdEndRendering, ) X(CmdBeginQuery, ) \
    NEWER(CmdEndRendering2) X(CmdBeginQueryIndexed, EXT) X(CmdExecuteCommands, )

// The other commands of the reviewed extensions. They write no buffer and bind no shader or descriptor.
#define PREDRAW_PLAIN_COMMANDS(X, NEWER) \
    X(CmdBeginRenderPass, ) X(CmdBeginRenderPass2, ) X(CmdCopyImage, ) X(CmdCopyImage2, ) X(CmdCopyBufferToImage, ) \
    X(CmdCopyBufferToImage2, ) X(CmdBlitImage, ) X(CmdBlitImage2, ) X(CmdResolveImage, ) X(CmdResolveImage2, ) \
    X(CmdClearColorImage, ) X(CmdClearDepthStencilImage, ) X(CmdClearAttachments, ) X(CmdEndQuery, ) \
    X(CmdEndQueryIndexed, EXT) X(CmdResetQueryPool, ) X(CmdWriteTimestamp, ) X(CmdWriteTimestamp2, ) \
    X(CmdWriteAccelerationStructuresProperties, KHR) X(CmdResetEvent, ) X(CmdResetEvent2, ) X(CmdBindIndexBuffer, ) \
    NEWER(CmdBindIndexBuffer2) X(CmdBindVertexBuffers, ) X(CmdBindVertexBuffers2, ) \
    X(CmdBeginConditionalRendering, EXT) X(CmdEndConditionalRendering, EXT) X(CmdBeginDebugUtilsLabel, EXT) \
    X(CmdEndDebugUtilsLabel, EXT) X(CmdInsertDebugUtilsLabel, EXT) X(CmdDebugMarkerBegin, EXT) \
    X(CmdDebugMarkerEnd, EXT) X(CmdDebugMarkerInsert, EXT) X(CmdSetFragmentShadingRate, KHR) \
    X(CmdSetRayTracingPipelineStackSize, KHR) X(CmdSetViewport, ) X(CmdSetScissor, ) X(CmdSetLineWidth, ) \
    X(CmdSetDepthBias, ) X(CmdSetBlendConstants, ) X(CmdSetDepthBounds, ) X(CmdSetStencilCompareMask, ) \
    X(CmdSetStencilWriteMask, ) X(CmdSetStencilReference, ) X(CmdSetDeviceMask, ) X(CmdSetCullMode, ) \
    X(CmdSetFrontFace, ) X(CmdSetPrimitiveTopology, ) X(CmdSetViewportWithCount, ) X(CmdSetScissorWithCount, ) \
    X(CmdSetDepthTestEnable, ) X(CmdSetDepthWriteEnable, ) X(CmdSetDepthCompareOp, ) \
    X(CmdSetDepthBoundsTestEnable, ) X(CmdSetStencilTestEnable, ) X(CmdSetStencilOp, ) \
    X(CmdSetRasterizerDiscardEnable, ) X(CmdSetDepthBiasEnable, ) X(CmdSetPrimitiveRestartEnable, ) X(CmdSetEvent, ) \
    X(CmdSetEvent2, ) X(CmdSetDepthClampEnable, EXT) X(CmdSetPolygonMode, EXT) X(CmdSetRasterizationSamples, EXT) \
    X(CmdSetSampleMask, EXT) X(CmdSetAlphaToCoverageEnable, EXT) X(CmdSetAlphaToOneEnable, EXT) \
    X(CmdSetLogicOpEnable, EXT) X(CmdSetColorBlendEnable, EXT) X(CmdSetColorBlendEquation, EXT) \
    X(CmdSetColorWriteMask, EXT) X(CmdSetTessellationDomainOrigin, EXT) X(CmdSetRasterizationStream, EXT) \
    X(CmdSetConservativeRasterizationMode, EXT) X(CmdSetExtraPrimitiveOverestimationSize, EXT) \
    X(CmdSetDepthClipEnable, EXT) X(CmdSetSampleLocationsEnable, EXT) X(CmdSetColorBlendAdvanced, EXT) \
    X(CmdSetProvokingVertexMode, EXT) X(CmdSetLineRasterizationMode, EXT) X(CmdSetLineStippleEnable, EXT) \
    X(CmdSetDepthClipNegativeOneToOne, EXT) X(CmdSetLineStipple, EXT) X(CmdSetDiscardRectangle, EXT) \
    X(CmdSetSampleLocations, EXT) X(CmdSetVertexInput, EXT) X(CmdSetPatchControlPoints, EXT) X(CmdSetLogicOp, EXT) \
    X(CmdSetColorWriteEnable, EXT) NEWER(CmdSetRenderingAttachmentLocations) \
    NEWER(CmdSetRenderingInputAttachmentIndices) NEWER(CmdSetDepthBias2) NEWER(CmdSetDepthClampRange) \
    NEWER(CmdSetDiscardRectangleEnable) NEWER(CmdSetDiscardRectangleMode) NEWER(CmdSetAttachmentFeedbackLoopEnable)
// clang-format on

#define PREDRAW_ALL_FUNCTIONS(X, NEWER) \
    PREDRAW_FUNCTIONS(X, NEWER) PREDRAW_WATCHED_COMMANDS(X, NEWER) PREDRAW_PLAIN_COMMANDS(X, NEWER)

namespace predraw {

struct Dispatch {
#define PREDRAW_MEMBER(name, suffix) PFN_vk##name##suffix name = nullptr;
#define PREDRAW_NEWER_MEMBER(name) newer::name name = nullptr;
    PREDRAW_ALL_FUNCTIONS(PREDRAW_MEMBER, PREDRAW_NEWER_MEMBER)
    PFN_vkGetDeviceProcAddr GetDeviceProcAddr = nullptr;
};

Dispatch load_dispatch(VkDevice device, PFN_vkGetDeviceProcAddr find);

// "vkCmdDispatchBaseKHR" gives "CmdDispatchBase".
std::string stem_of(const char *function);

} // namespace predraw
