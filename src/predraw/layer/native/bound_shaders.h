// The pipeline or the shader objects that the program has bound at one bind point, and the variant in their place.
#pragma once

#include "shader_objects.h"

namespace predraw {

class BoundShaders {
  public:
    void bind(VkPipeline bound, std::shared_ptr<Pipeline> known);
    // A null shader leaves the stage empty.
    void bind(VkShaderStageFlagBits stage, std::shared_ptr<ShaderObject> shader);

    // Null if the layer does not know what is bound.
    Pipeline *current();
    bool has_objects() const { return !objects.empty(); }
    // Whether the driver made this variant of the current pipeline.
    bool has(const PlannedVariant &variant) const;

    // Binds the variant, or the original for null, unless that is bound already.
    //
    // Binding a pipeline sets its static state again. So it is only done before a draw, when the program cannot have
    // set any of that state for a later pipeline.
    void apply(const Device &device, VkCommandBuffer commands, VkPipelineBindPoint point,
               const PlannedVariant *variant);

  private:
    VkPipeline handle = VK_NULL_HANDLE;
    std::map<VkShaderStageFlagBits, std::shared_ptr<ShaderObject>> objects;
    std::shared_ptr<Pipeline> pipeline;
    const PlannedVariant *applied = nullptr;
};

} // namespace predraw
