#include "push_constants.h"

#include "command_buffers.h"

#include <cstring>

namespace predraw {
namespace {

void note_push_constants(CommandBuffer &buffer, VkPipelineLayout layout, VkShaderStageFlags, uint32_t offset,
                         uint32_t size, const void *values) {
    buffer.bound.push.set(buffer.device.layouts.find(layout).get(), offset, size, values);
}

void note_push_constants2(CommandBuffer &buffer, const newer::PushConstantsInfo *info) {
    note_push_constants(buffer, info->layout, info->stageFlags, info->offset, info->size, info->pValues);
}

} // namespace

void PushConstants::set(const Layout *layout, uint32_t offset, uint32_t size, const void *values) {
    const size_t first = offset / word_size, count = size / word_size;
    words.resize(std::max(words.size(), first + count));
    for (size_t i = 0; i < count; ++i) {
        Pushed &pushed = words[first + i];
        std::memcpy(&pushed.value, static_cast<const char *>(values) + i * word_size, word_size);
        pushed.push_key = layout ? std::optional(layout->push_key) : std::nullopt;
    }
}

std::optional<uint32_t> PushConstants::word(const Layout &layout, size_t index) const {
    if (index >= words.size() || words[index].push_key != layout.push_key) return std::nullopt;
    return words[index].value;
}

bool PushConstants::match(const Layout &layout, const std::vector<ExpectedWord> &expected) const {
    for (const ExpectedWord &wanted : expected) {
        const std::optional<uint32_t> value = word(layout, wanted.offset / word_size);
        if (!value || !wanted.matches(*value)) return false;
    }
    return true;
}

Hooks push_constant_hooks() {
    return {PREDRAW_NOTED(CmdPushConstants, note_push_constants),
            PREDRAW_NOTED(CmdPushConstants2, note_push_constants2)};
}

} // namespace predraw
