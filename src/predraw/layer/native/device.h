// Everything that the layer holds for one VkDevice.
#pragma once

#include "hooks.h"
#include "ledger.h"
#include "plan.h"
#include "registry.h"
#include "scratch.h"
#include "submission.h"
#include "variant_resources.h"

#include <atomic>

namespace predraw {

struct Buffer;
struct BufferRange;
struct CommandPool;
struct DescriptorPool;
struct DescriptorSet;
struct Layout;
struct Memory;
struct Module;
struct Pipeline;
struct SetLayout;
struct ShaderObject;
struct UpdateTemplate;

enum class Mode { capture, run, compare };

struct QueueFamily {
    VkQueueFamilyProperties properties{};
    uint32_t created_queues = 0;

    bool has_compute() const { return (properties.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; }
    bool runs_shaders() const { return has_compute() || (properties.queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0; }
};

// What is settled when the device is created.
struct DeviceFacts {
    VkPhysicalDeviceProperties properties{};
    VkPhysicalDeviceMemoryProperties memory{};
    VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    std::vector<QueueFamily> families;
    uint32_t api_version = 0;
    std::vector<std::string> extensions, features;
    // What the program enabled that the layer may not understand. With any, nothing is swapped.
    std::vector<std::string> unreviewed;
    bool has_statistics = false;
    // A submission may then run on several GPUs, or be protected, so the layer adds nothing to it.
    bool has_special_submissions = false;
};

struct Device {
    VkDevice handle = VK_NULL_HANDLE;
    Dispatch vk;
    Hooks hooks;
    PFN_vkSetDeviceLoaderData set_loader_data = nullptr;
    Mode mode = Mode::run;
    DeviceFacts facts;
    Plan plan;

    bool adds_sets = false, samples_buffers = false, records_twins = false, measures = false;
    bool tracks_descriptors() const { return adds_sets || samples_buffers || measures; }
    std::atomic<uint64_t> recordings{0};

    // A query inside a multiview pass takes one place for each view.
    std::atomic<uint32_t> most_views{1};
    void note_views(uint32_t view_mask);
    // Statistics queries do not nest, so the layer's stop once the program may have its own.
    std::atomic<bool> program_has_statistics{false};

    // For all memory.
    void barrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkAccessFlags written, VkPipelineStageFlags to,
                 VkAccessFlags accessed) const;

    // Members are destroyed from the last up, and what follows these four may refer to them.
    Ledger ledger;
    ScratchPools scratch{*this};
    SharedResources resources{*this};
    Submissions submissions{*this};

    Registry<VkDeviceMemory, Memory> memories;
    Registry<VkBuffer, Buffer> buffers;
    Registry<VkBufferView, BufferRange> buffer_views;
    Registry<VkImage, bool> linear_images;
    Registry<VkShaderModule, Module> modules;
    Registry<VkDescriptorSetLayout, SetLayout> set_layouts;
    Registry<VkPipelineLayout, Layout> layouts;
    Registry<VkDescriptorUpdateTemplate, UpdateTemplate> update_templates;
    Registry<VkDescriptorPool, DescriptorPool> descriptor_pools;
    Registry<VkDescriptorSet, DescriptorSet> descriptor_sets;
    Registry<VkPipeline, Pipeline> pipelines;
    Registry<newer::Shader, ShaderObject> shader_objects;
    Registry<VkCommandPool, CommandPool> command_pools;
};

// For a device, or one of its queues.
Device &device_of(const void *dispatchable);

} // namespace predraw
