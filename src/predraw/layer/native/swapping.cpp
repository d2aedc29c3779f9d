#include "swapping.h"

namespace predraw {
namespace {

// A range of this length goes on to the end of its buffer.
constexpr uint32_t open_ended = UINT32_MAX;

Reason prologue_obstacle(const Recording &recording) {
    if (recording.is_secondary) return Reason::secondary;
    if (!recording.secondaries.empty()) return Reason::after_secondary;
    if (recording.resumes_pass) return Reason::resumed_pass;
    if (recording.may_run_on_two_queues()) return Reason::simultaneous_use;
    if (!recording.family.has_compute()) return Reason::no_compute_queue;
    return Reason::none;
}

// Why the prologue might not read there what the draw will.
Reason input_obstacle(const WriteLog &writes, const BufferRange &range, const PreambleInput &input) {
    if (!range.buffer->memory) return Reason::input_sparse;
    if (range.buffer->memory->has_linear_image) return Reason::input_aliased;
    for (const auto &[offset, size] : input.ranges) {
        // The draw may never read that far, and the preamble would.
        if (size != open_ended && uint64_t{offset} + size > range.size) return Reason::input_short;
        if (writes.may_have_written(range.part(offset, size == open_ended ? VK_WHOLE_SIZE : size)))
            return Reason::input_written;
    }
    return Reason::none;
}

Reason gather_buffers(const Recording &recording, const BoundSets &sets, const Layout &layout,
                      const PlannedPreamble &preamble, std::vector<BufferRange> &buffers) {
    for (const PreambleInput &input : preamble.inputs) {
        const LayoutBinding *binding = layout.find(input.place.set, input.place.binding);
        if (binding && binding->is_late) return Reason::input_late;
        const bool wants_uniform = preamble.bindings[input.preamble_binding].type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
        if (!binding || !(wants_uniform ? binding->is_uniform() : binding->is_storage())) return Reason::input_unknown;
        const std::optional<BufferRange> range = sets.resolve(layout, input.place);
        if (!range || !range->buffer || range->size == 0) return Reason::input_unknown;
        if (const Reason reason = input_obstacle(recording.writes, *range, input); reason != Reason::none)
            return reason;
        buffers.push_back(*range);
    }
    return Reason::none;
}

bool gather_push(const PushConstants &push, const Layout &layout, const PlannedPreamble &preamble, Words &words) {
    for (const auto &[offset, size] : preamble.push_ranges)
        for (size_t index = offset / word_size; index * word_size < uint64_t{offset} + size; ++index) {
            const std::optional<uint32_t> word = push.word(layout, index);
            if (!word) return false;
            words.resize(std::max(words.size(), index + 1));
            words[index] = *word;
        }
    return true;
}

Choice with_preamble(CommandBuffer &buffer, const BoundSets &sets, const Layout &layout, const PlannedVariant &variant,
                     const PlannedPreamble &preamble) {
    Recording &recording = *buffer.recording;
    PreambleArguments arguments;
    Reason reason = prologue_obstacle(recording);
    if (reason == Reason::none) reason = gather_buffers(recording, sets, layout, preamble, arguments.buffers);
    if (reason != Reason::none) return {reason};
    if (!gather_push(buffer.bound.push, layout, preamble, arguments.push)) return {Reason::input_unknown};
    const VkDescriptorSet set = recording.tracks.back().preambles.slot_for(variant, preamble, arguments);
    return set ? Choice{Reason::none, &variant, set} : Choice{Reason::slot_limit};
}

Choice try_variant(CommandBuffer &buffer, const BindPoint &bound, const Layout &layout, const PlannedVariant &variant,
                   Work work) {
    if (!buffer.bound.push.match(layout, variant.push_guard)) return {Reason::no_push_match};
    if (work.is_known && work.amount() < variant.min_work) return {Reason::below_break_even};
    if (variant.needs_extra_set() && !layout.has_room) return {Reason::set_limit};
    if (!bound.shaders.has(variant)) return {Reason::creation_failed};
    if (!variant.needs_extra_set()) return {Reason::none, &variant};
    if (!bound.sets.can_bind_extra(layout)) return {Reason::disturbs_sets};
    if (variant.preamble) return with_preamble(buffer, bound.sets, layout, variant, *variant.preamble);
    return {Reason::none, &variant, buffer.device.resources.of(variant).constant_set};
}

} // namespace

Choice choose_variant(CommandBuffer &buffer, const BindPoint &bound, const Pipeline &pipeline, Work work) {
    if (!buffer.device.facts.unreviewed.empty()) return {Reason::unreviewed_extension};
    if (!pipeline.planned) return {Reason::not_in_plan};
    if (buffer.bound.has_transform_feedback) return {Reason::transform_feedback};
    Reason reason = Reason::no_push_match;
    for (const PlannedVariant &variant : pipeline.planned->variants) {
        const Choice choice = try_variant(buffer, bound, *pipeline.layout, variant, work);
        if (choice.variant) return choice;
        if (reason == Reason::no_push_match) reason = choice.reason;
    }
    return {reason};
}

void count_obstacles(const Recording &recording, const BoundSets &sets, const Pipeline &pipeline, Counts &counts) {
    if (prologue_obstacle(recording) != Reason::none) ++counts.without_prologue;
    for (const Place &place : pipeline.uniform_buffers) {
        // An array's first element stands for all.
        const std::optional<BufferRange> range = place.element ? std::nullopt : sets.resolve(*pipeline.layout, place);
        if (!range || !range->buffer) continue;
        if (input_obstacle(recording.writes, *range, {place, 0, {{0, open_ended}}}) != Reason::none)
            ++counts.unreadable[std::to_string(place.set) + ":" + std::to_string(place.binding)];
    }
}

} // namespace predraw
