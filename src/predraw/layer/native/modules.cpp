#include "modules.h"

#include "chain.h"
#include "sha256.h"

#include <cstring>

namespace predraw {
namespace {

Json specialization_record(const VkSpecializationInfo *info) {
    Json record = Json::object();
    if (!info) return record;
    std::map<uint32_t, std::string> by_id;
    for (const auto &entry : span(info->pMapEntries, info->mapEntryCount))
        if (entry.offset + entry.size <= info->dataSize)
            by_id[entry.constantID] = hex(static_cast<const char *>(info->pData) + entry.offset, entry.size);
    for (const auto &[id, bytes] : by_id) record.string(std::to_string(id), bytes);
    return record;
}

VKAPI_ATTR VkResult VKAPI_CALL CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator, VkShaderModule *module) {
    Device &device = device_of(handle);
    const VkResult result = device.vk.CreateShaderModule(handle, info, allocator, module);
    if (result == VK_SUCCESS) device.modules.add(*module, read_module(device, info->pCode, info->codeSize));
    return result;
}

VKAPI_ATTR void VKAPI_CALL DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                               const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    device.modules.take(module);
    device.vk.DestroyShaderModule(handle, module, allocator);
}

} // namespace

std::shared_ptr<Module> read_module(const Device &device, const void *code, size_t size) {
    auto module = std::make_shared<Module>();
    module->hash = sha256(code, size);
    if ((device.mode != Mode::capture && !device.tracks_descriptors()) || size < word_size) return module;
    Words words(size / word_size);
    std::memcpy(words.data(), code, words.size() * word_size);
    scan_module(words, *module);
    if (device.mode == Mode::capture) module->code = std::move(words);
    return module;
}

Stage describe_stage(VkShaderStageFlagBits stage, std::shared_ptr<Module> module, const char *entry_point,
                     const VkSpecializationInfo *specialization, const void *chain) {
    if (!module) return {stage};
    const auto *subgroups = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
        chain, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    Json record = Json::object();
    record.number("stage", stage).string("module", module->hash).string("entry_point", entry_point);
    record.child("specialization", specialization_record(specialization));
    record.number("subgroup_size", subgroups ? subgroups->requiredSubgroupSize : 0);
    const std::string key = sha256(record.text());
    return {stage, std::move(module), key, record.string("key", key)};
}

Hooks module_hooks() { return {PREDRAW_HOOK(CreateShaderModule), PREDRAW_HOOK(DestroyShaderModule)}; }

} // namespace predraw
