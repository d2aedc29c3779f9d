// Shader objects. Those that are bound together count as a pipeline.
#pragma once

#include "pipelines.h"

namespace predraw {

struct ShaderObject {
    explicit ShaderObject(Device &owner) : device(owner) {}
    ShaderObject(const ShaderObject &) = delete;
    ~ShaderObject();

    Device &device;
    newer::Shader handle = VK_NULL_HANDLE;
    Stage stage;
    std::shared_ptr<Layout> layout;
    // Every stage of a variant has its own object, changed or not, since they must agree on the layout and the linking.
    std::map<const PlannedVariant *, newer::Shader> variants;

    // The pipelines that have this as their last stage, by the keys of all their stages.
    std::mutex mutex;
    std::map<std::string, std::shared_ptr<Pipeline>> pipelines;
};

// In order of their stages' bits, and not empty.
std::shared_ptr<Pipeline> pipeline_of(const std::vector<ShaderObject *> &shaders);

} // namespace predraw
