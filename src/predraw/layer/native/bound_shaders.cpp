#include "bound_shaders.h"

#include "command_buffers.h"

namespace predraw {
namespace {

void note_bound_pipeline(CommandBuffer &buffer, VkPipelineBindPoint point, VkPipeline pipeline) {
    if (BindPoint *bound = buffer.bound.at(point))
        bound->shaders.bind(pipeline, buffer.device.pipelines.find(pipeline));
}

void note_bound_shaders(CommandBuffer &buffer, uint32_t count, const VkShaderStageFlagBits *stages,
                        const newer::Shader *shaders) {
    for (uint32_t i = 0; i < count; ++i)
        for (const VkPipelineBindPoint point : points_with(stages[i])) {
            BoundShaders &bound = buffer.bound.points[point].shaders;
            // The stages that the program leaves as they are must be its own again.
            if (bound.has_objects()) bound.apply(buffer.device, buffer.swapped(), point, nullptr);
            bound.bind(stages[i], shaders ? buffer.device.shader_objects.find(shaders[i]) : nullptr);
        }
}

// No shader may be bound while transform feedback is active.
void begin_feedback(CommandBuffer &buffer) {
    constexpr VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_GRAPHICS;
    buffer.bound.points[point].shaders.apply(buffer.device, buffer.swapped(), point, nullptr);
    buffer.bound.has_transform_feedback = true;
}

void end_feedback(CommandBuffer &buffer, uint32_t, uint32_t count, const VkBuffer *counters,
                  const VkDeviceSize *offsets) {
    buffer.bound.has_transform_feedback = false;
    for (uint32_t i = 0; counters && i < count; ++i)
        buffer.recording->writes.add(range_of(buffer.device, counters[i], offsets ? offsets[i] : 0, word_size));
}

} // namespace

void BoundShaders::bind(VkPipeline bound, std::shared_ptr<Pipeline> known) {
    handle = bound;
    objects.clear();
    pipeline = std::move(known);
    applied = nullptr;
}

void BoundShaders::bind(VkShaderStageFlagBits stage, std::shared_ptr<ShaderObject> shader) {
    handle = VK_NULL_HANDLE;
    if (shader) objects[stage] = std::move(shader);
    else objects.erase(stage);
    pipeline = nullptr;
    applied = nullptr;
}

Pipeline *BoundShaders::current() {
    if (!pipeline && has_objects()) {
        std::vector<ShaderObject *> shaders;
        shaders.reserve(objects.size());
        for (const auto &[stage, shader] : objects) shaders.push_back(shader.get());
        pipeline = pipeline_of(shaders);
    }
    return pipeline.get();
}

bool BoundShaders::has(const PlannedVariant &variant) const {
    for (const auto &[stage, shader] : objects)
        if (shader->variants.count(&variant) == 0) return false;
    return has_objects() || pipeline->variants.count(&variant) != 0;
}

void BoundShaders::apply(const Device &device, VkCommandBuffer commands, VkPipelineBindPoint point,
                         const PlannedVariant *variant) {
    if (variant == applied) return;
    applied = variant;
    if (handle) return device.vk.CmdBindPipeline(commands, point, variant ? pipeline->variants.at(variant) : handle);
    std::vector<VkShaderStageFlagBits> stages;
    std::vector<newer::Shader> shaders;
    for (const auto &[stage, shader] : objects) {
        stages.push_back(stage);
        shaders.push_back(variant ? shader->variants.at(variant) : shader->handle);
    }
    device.vk.CmdBindShaders(commands, count_of(stages), stages.data(), shaders.data());
}

Hooks bound_shader_hooks() {
    return {PREDRAW_NOTED(CmdBindPipeline, note_bound_pipeline), PREDRAW_NOTED(CmdBindShaders, note_bound_shaders),
            PREDRAW_PRECEDED(CmdBeginTransformFeedback, begin_feedback),
            PREDRAW_NOTED(CmdEndTransformFeedback, end_feedback)};
}

} // namespace predraw
