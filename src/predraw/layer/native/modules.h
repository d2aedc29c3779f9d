// Shader modules, and the stages that are made of them.
#pragma once

#include "device.h"

namespace predraw {

struct UsedBinding {
    uint32_t set = 0, binding = 0;
    bool may_write = true;
};

struct Module {
    std::string hash;
    // Kept only by a capture.
    Words code;
    // These two are filled only where descriptors are tracked.
    std::vector<UsedBinding> bindings;
    bool may_write_anywhere = false;
};

std::shared_ptr<Module> read_module(const Device &device, const void *code, size_t size);

// Finds the descriptors that the module's functions name, and whether they may write to them.
void scan_module(const Words &code, Module &module);

struct Stage {
    VkShaderStageFlagBits stage{};
    // Null if the program gave the driver no SPIR-V, but an identifier or a binary.
    std::shared_ptr<Module> module;
    // The hash of all that decides the stage's code.
    std::string key;
    Json record = Json::object();
};

// `chain` may have a required subgroup size.
Stage describe_stage(VkShaderStageFlagBits stage, std::shared_ptr<Module> module, const char *entry_point,
                     const VkSpecializationInfo *specialization, const void *chain);

} // namespace predraw
