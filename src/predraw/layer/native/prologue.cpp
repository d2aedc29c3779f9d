#include "prologue.h"

namespace predraw {
namespace {

void write_inputs(const Device &device, VkDescriptorSet set, const PlannedPreamble &preamble,
                  const PreambleArguments &arguments) {
    for (size_t i = 0; i < preamble.inputs.size(); ++i) {
        const PreambleInput &input = preamble.inputs[i];
        const auto &[type, count] = preamble.bindings[input.preamble_binding];
        const auto &[buffer, offset, size] = arguments.buffers[i];
        const VkDescriptorBufferInfo range{buffer->handle, offset, size};
        // Every element of an array must be valid, read or not.
        const bool is_first = i == 0 || preamble.inputs[i - 1].preamble_binding != input.preamble_binding;
        for (uint32_t element = 0; element < count; ++element)
            if (is_first || element == input.place.element)
                write_descriptor(device, set, input.preamble_binding, element, type, range);
    }
}

} // namespace

VkDescriptorSet Preambles::slot_for(const PlannedVariant &variant, const PlannedPreamble &preamble,
                                    const PreambleArguments &arguments) {
    std::vector<uint64_t> key{number_of(&variant)};
    for (const auto &[buffer, offset, size] : arguments.buffers)
        key.insert(key.end(), {number_of(buffer->handle), offset, size});
    key.insert(key.end(), arguments.push.begin(), arguments.push.end());
    if (const auto known = runs.find(key); known != runs.end()) return known->second.extra_set;

    const VariantResources &resources = device.resources.of(variant);
    VkDescriptorBufferInfo slot{};
    const VkDescriptorSet extra_set = device.resources.make_extra_set(scratch, variant, resources, slot);
    if (!extra_set) return VK_NULL_HANDLE;
    const VkDescriptorSet own_set =
        scratch.descriptor_set(resources.preamble_set_layout, resources.preamble_descriptors);
    if (!own_set) return VK_NULL_HANDLE;
    write_descriptor(device, own_set, 0, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, slot);
    write_inputs(device, own_set, preamble, arguments);
    runs[std::move(key)] = {&resources, own_set, extra_set, arguments.push};
    return extra_set;
}

void Preambles::write(VkCommandBuffer commands) const {
    if (runs.empty()) return;
    constexpr VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_COMPUTE;
    constexpr VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                   compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    // The program's own barrier for an input may come only in its command buffer, and name only the stages of its draw.
    device.barrier(commands, all | VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_WRITE_BIT,
                   compute, VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
    const VariantResources *bound = nullptr;
    for (const auto &[key, run] : runs) {
        const VkPipelineLayout layout = run.resources->preamble_layout;
        if (run.resources != bound) device.vk.CmdBindPipeline(commands, point, run.resources->preamble);
        bound = run.resources;
        device.vk.CmdBindDescriptorSets(commands, point, layout, 0, 1, &run.own_set, 0, nullptr);
        if (!run.push.empty())
            device.vk.CmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, count_of(run.push) * word_size,
                                       run.push.data());
        device.vk.CmdDispatch(commands, 1, 1, 1);
    }
    // To all commands, since the program's next writes to the inputs must wait too.
    device.barrier(commands, compute, VK_ACCESS_SHADER_WRITE_BIT, all, VK_ACCESS_UNIFORM_READ_BIT);
}

} // namespace predraw
