// Creates each variant beside its original, while the program's description of the other state is at hand.
#include "chain.h"
#include "pipelines.h"

namespace predraw {
namespace {

using StageInfo = VkPipelineShaderStageCreateInfo;
using LibraryInfo = VkPipelineLibraryCreateInfoKHR;
constexpr auto library_info_type = VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR;

template <class Info> uint64_t flags_of(const Info &info) {
    const auto *chained = find_in_chain<newer::Flags2CreateInfo>(info.pNext, newer::pipeline_flags_type);
    return chained ? chained->flags : info.flags;
}

Span<VkPipeline> libraries_of(const void *chain) {
    const auto *info = find_in_chain<LibraryInfo>(chain, library_info_type);
    return info ? span(info->pLibraries, info->libraryCount) : Span<VkPipeline>{};
}

bool has_shader_state(const VkComputePipelineCreateInfo &) { return true; }

bool has_shader_state(const VkGraphicsPipelineCreateInfo &info) {
    constexpr VkFlags shader_parts = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                     VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
    const auto *parts = find_in_chain<VkGraphicsPipelineLibraryCreateInfoEXT>(
        info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    const bool is_whole = !(flags_of(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) && libraries_of(info.pNext).count == 0;
    return parts ? (parts->flags & shader_parts) != 0 : is_whole;
}

Span<StageInfo> stages_of(const VkComputePipelineCreateInfo &info) { return {&info.stage, 1}; }

// Where a description has no part with shaders, Vulkan ignores its stages, and they may be anything.
Span<StageInfo> stages_of(const VkGraphicsPipelineCreateInfo &info) {
    return span(info.pStages, has_shader_state(info) ? info.stageCount : 0);
}

VkResult create_one(const Device &device, VkComputePipelineCreateInfo info, Span<StageInfo> stages,
                    VkPipeline &created) {
    info.stage = *stages.items;
    return device.vk.CreateComputePipelines(device.handle, VK_NULL_HANDLE, 1, &info, nullptr, &created);
}

VkResult create_one(const Device &device, VkGraphicsPipelineCreateInfo info, Span<StageInfo> stages,
                    VkPipeline &created) {
    info.pStages = stages.items;
    info.stageCount = static_cast<uint32_t>(stages.count);
    return device.vk.CreateGraphicsPipelines(device.handle, VK_NULL_HANDLE, 1, &info, nullptr, &created);
}

// The parts of a variant's description that differ from the original's. Each step returns whether it could be done.
class VariantDescription {
  public:
    VariantDescription(const Device &owner, const PlannedVariant &planned) : device(owner), variant(planned) {}
    VariantDescription(const VariantDescription &) = delete;

    ~VariantDescription() {
        for (const VkShaderModule module : modules) device.vk.DestroyShaderModule(device.handle, module, nullptr);
    }

    bool replace_stages(Span<StageInfo> originals) {
        stages.assign(originals.begin(), originals.end());
        for (StageInfo &stage : stages) {
            const Words *code = variant.code_for(stage.stage);
            if (!code) continue;
            stage.module = create_module(device, *code);
            if (!stage.module) return false;
            modules.push_back(stage.module);
            if (!editor.remove(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) return false;
        }
        return true;
    }

    bool replace_libraries(const void *&chain) {
        for (const VkPipeline handle : libraries_of(chain)) {
            const auto library = device.pipelines.find(handle);
            if (!library || (!library->stages.empty() && library->variants.count(&variant) == 0)) return false;
            // It has the program's layout, and all parts must agree on one.
            if (library->stages.empty() && library->has_shader_state && variant.needs_extra_set()) return false;
            libraries.push_back(library->stages.empty() ? handle : library->variants.at(&variant));
        }
        if (libraries.empty()) return true;
        auto *info = editor.edit<LibraryInfo>(chain, library_info_type);
        if (info) info->pLibraries = libraries.data();
        return info != nullptr;
    }

    bool replace_layout(VkPipelineLayout &handle) const {
        if (!variant.needs_extra_set()) return true;
        const auto layout = device.layouts.find(handle);
        handle = layout ? layout->extended : VK_NULL_HANDLE;
        return handle != VK_NULL_HANDLE;
    }

    // What the program asked of its own call, such as feedback or a parent, does not go for the layer's.
    bool drop_requests(const void *&chain, VkPipelineCreateFlags &flags) {
        constexpr VkFlags dropped = VK_PIPELINE_CREATE_DERIVATIVE_BIT | VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
                                    VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
        flags &= ~dropped;
        if (find_in_chain(chain, newer::pipeline_flags_type)) {
            auto *chained = editor.edit<newer::Flags2CreateInfo>(chain, newer::pipeline_flags_type);
            if (!chained) return false;
            chained->flags &= ~uint64_t{dropped};
        }
        return editor.remove(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    }

    Span<StageInfo> new_stages() const { return span(stages.data(), stages.size()); }

  private:
    const Device &device;
    const PlannedVariant &variant;
    ChainEditor editor;
    std::vector<StageInfo> stages;
    std::vector<VkShaderModule> modules;
    std::vector<VkPipeline> libraries;
};

template <class Info> void create_variant(Pipeline &pipeline, Info info, const PlannedVariant &variant) {
    Device &device = pipeline.device;
    if (variant.needs_extra_set() && (flags_of(info) & VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT)) return;
    VariantDescription description(device, variant);
    VkPipeline created = VK_NULL_HANDLE;
    if (description.replace_layout(info.layout) && description.replace_stages(stages_of(info)) &&
        description.replace_libraries(info.pNext) && description.drop_requests(info.pNext, info.flags) &&
        device.resources.prepare(variant) && create_one(device, info, description.new_stages(), created) == VK_SUCCESS)
        pipeline.variants[&variant] = created;
}

void add_stages(Pipeline &pipeline, Span<StageInfo> stages, Span<VkPipeline> libraries) {
    const Device &device = pipeline.device;
    for (const StageInfo &stage : stages) {
        auto module = device.modules.find(stage.module);
        const auto *code =
            find_in_chain<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        if (!stage.module && code) {
            module = read_module(device, code->pCode, code->codeSize);
            pipeline.source = "inline";
        }
        pipeline.add_stage(describe_stage(stage.stage, module, stage.pName, stage.pSpecializationInfo, stage.pNext));
    }
    for (const VkPipeline handle : libraries) {
        const auto library = device.pipelines.find(handle);
        if (!library) continue;
        pipeline.source = "libraries";
        pipeline.has_shader_state |= library->has_shader_state;
        for (const Stage &stage : library->stages) pipeline.add_stage(stage);
        if (!pipeline.layout && !library->stages.empty()) pipeline.layout = library->layout;
    }
}

template <class Info> void note_pipeline(Device &device, const Info &info, VkPipeline handle) {
    const auto pipeline = std::make_shared<Pipeline>(device);
    pipeline->layout = device.layouts.find(info.layout);
    pipeline->has_shader_state = has_shader_state(info);
    add_stages(*pipeline, stages_of(info), libraries_of(info.pNext));
    if (flags_of(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) {
        for (const PlannedVariant *variant : variants_with(device.plan, pipeline->stages, pipeline->layout.get()))
            create_variant(*pipeline, info, *variant);
    } else {
        pipeline->identify();
        if (pipeline->planned)
            for (const PlannedVariant &variant : pipeline->planned->variants) create_variant(*pipeline, info, variant);
    }
    device.pipelines.add(handle, pipeline);
}

template <auto create, class Info>
VKAPI_ATTR VkResult VKAPI_CALL create_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                                const Info *infos, const VkAllocationCallbacks *allocator,
                                                VkPipeline *created) {
    Device &device = device_of(handle);
    const VkResult result = (device.vk.*create)(handle, cache, count, infos, allocator, created);
    // Some may exist although others failed.
    for (uint32_t i = 0; i < count; ++i)
        if (created[i]) note_pipeline(device, infos[i], created[i]);
    return result;
}

VKAPI_ATTR void VKAPI_CALL DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                                           const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    device.pipelines.take(pipeline);
    device.vk.DestroyPipeline(handle, pipeline, allocator);
}

} // namespace

Hooks pipeline_hooks() {
    return {PREDRAW_HOOK_AS(CreateGraphicsPipelines, create_pipelines<&Dispatch::CreateGraphicsPipelines>),
            PREDRAW_HOOK_AS(CreateComputePipelines, create_pipelines<&Dispatch::CreateComputePipelines>),
            PREDRAW_HOOK(DestroyPipeline)};
}

} // namespace predraw
