#include "shader_objects.h"

namespace predraw {
namespace {

void create_shader_variant(ShaderObject &shader, newer::ShaderCreateInfo info, const PlannedVariant &variant) {
    Device &device = shader.device;
    std::vector<VkDescriptorSetLayout> sets(info.pSetLayouts, info.pSetLayouts + info.setLayoutCount);
    if (variant.needs_extra_set()) {
        if (!shader.layout->extended) return;
        sets.push_back(device.resources.extra_set_layout());
    }
    info.setLayoutCount = count_of(sets);
    info.pSetLayouts = sets.data();
    info.flags &= ~newer::link_stage_bit;
    if (const Words *code = variant.code_for(info.stage)) {
        info.pCode = code->data();
        info.codeSize = code->size() * word_size;
    }
    newer::Shader created = VK_NULL_HANDLE;
    if (device.resources.prepare(variant) &&
        device.vk.CreateShaders(device.handle, 1, &info, nullptr, &created) == VK_SUCCESS)
        shader.variants[&variant] = created;
}

void note_shader(Device &device, const newer::ShaderCreateInfo &info, newer::Shader handle) {
    const auto shader = std::make_shared<ShaderObject>(device);
    shader->handle = handle;
    const auto module =
        info.codeType == newer::spirv_code_type ? read_module(device, info.pCode, info.codeSize) : nullptr;
    shader->stage = describe_stage(info.stage, module, info.pName, info.pSpecializationInfo, info.pNext);
    shader->layout =
        make_layout(device, {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, info.setLayoutCount,
                             info.pSetLayouts, info.pushConstantRangeCount, info.pPushConstantRanges});
    for (const PlannedVariant *variant : variants_with(device.plan, {shader->stage}, shader->layout.get()))
        create_shader_variant(*shader, info, *variant);
    device.shader_objects.add(handle, shader);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateShaders(VkDevice handle, uint32_t count, const newer::ShaderCreateInfo *infos,
                                             const VkAllocationCallbacks *allocator, newer::Shader *created) {
    Device &device = device_of(handle);
    const VkResult result = device.vk.CreateShaders(handle, count, infos, allocator, created);
    for (uint32_t i = 0; i < count; ++i)
        if (created[i]) note_shader(device, infos[i], created[i]);
    return result;
}

VKAPI_ATTR void VKAPI_CALL DestroyShader(VkDevice handle, newer::Shader shader,
                                         const VkAllocationCallbacks *allocator) {
    Device &device = device_of(handle);
    device.shader_objects.take(shader);
    device.vk.DestroyShader(handle, shader, allocator);
}

} // namespace

ShaderObject::~ShaderObject() {
    for (const auto &[variant, created] : variants) device.vk.DestroyShader(device.handle, created, nullptr);
}

std::shared_ptr<Pipeline> pipeline_of(const std::vector<ShaderObject *> &shaders) {
    std::string keys;
    for (const ShaderObject *shader : shaders) keys += shader->stage.key + " ";
    ShaderObject &last = *shaders.back();
    const std::lock_guard lock(last.mutex);
    std::shared_ptr<Pipeline> &pipeline = last.pipelines[keys];
    if (pipeline) return pipeline;
    pipeline = std::make_shared<Pipeline>(last.device);
    pipeline->source = "shader-objects";
    // Vulkan has shaders that are bound together agree on this.
    pipeline->layout = last.layout;
    for (const ShaderObject *shader : shaders) pipeline->add_stage(shader->stage);
    pipeline->identify();
    return pipeline;
}

Hooks shader_object_hooks() { return {PREDRAW_HOOK(CreateShaders), PREDRAW_HOOK(DestroyShader)}; }

} // namespace predraw
