// Draws and dispatches: each is counted, timed, sampled and swapped, as the mode asks.
#include "swapping.h"

namespace predraw {
namespace {

void note_shader_writes(WriteLog &writes, const BoundSets &sets, const Pipeline *pipeline) {
    if (!pipeline || pipeline->may_write_anywhere) return writes.add_unknown();
    for (const Place &place : pipeline->written_buffers) {
        const std::optional<BufferRange> range = sets.resolve(*pipeline->layout, place);
        if (range) writes.add(*range);
        else writes.add_unknown();
    }
}

void note_push_values(PipelineUse &use, const PushConstants &push, const Layout &layout, Work work) {
    if (layout.push_words == 0) return;
    Words words(layout.push_words);
    use.is_ever_unpushed.resize(words.size());
    for (size_t i = 0; i < words.size(); ++i) {
        const std::optional<uint32_t> word = push.word(layout, i);
        if (word) words[i] = *word;
        else use.is_ever_unpushed[i] = true;
    }
    use.pushed[words].add({1, std::max<uint64_t>(work.amount(), 1)});
}

void count_variant(CommandBuffer &buffer, const BindPoint &bound, Pipeline &pipeline, const PlannedVariant &variant,
                   Counts &counts) {
    Recording &recording = *buffer.recording;
    const auto index = static_cast<size_t>(&variant - pipeline.planned->variants.data());
    VariantCounts &own = counts.of_variant(index);
    const bool push_holds = buffer.bound.push.match(*pipeline.layout, variant.push_checks);
    if (variant.buffer_checks.empty()) {
        own.checked += variant.push_checks.empty() ? 0 : 1;
        own.held += !variant.push_checks.empty() && push_holds ? 1 : 0;
    } else if (recording.is_sampled && is_picked(own.draws, draw_sampling_period, recording.serial)) {
        recording.tracks.back().samples.ask_for_guard(pipeline, bound.sets, index, push_holds, recording.writes.now());
    }
    ++own.draws;
}

void count_draw(CommandBuffer &buffer, const BindPoint &bound, Pipeline &pipeline, const Choice &choice, Work work) {
    Recording &recording = *buffer.recording;
    PipelineUse &use = recording.uses[&pipeline.totals()];
    if (buffer.device.mode == Mode::capture) {
        count_obstacles(recording, bound.sets, pipeline, use.counts);
        note_push_values(use, buffer.bound.push, *pipeline.layout, work);
        if (recording.is_sampled && is_picked(use.counts.draws, draw_sampling_period, recording.serial))
            recording.tracks.back().samples.ask_for_values(pipeline, bound.sets, recording.writes.now());
    }
    if (choice.variant) count_variant(buffer, bound, pipeline, *choice.variant, use.counts);
    ++use.counts.draws;
    ++use.counts.by_reason[static_cast<size_t>(choice.reason)];
    use.counts.vertices += work.vertices;
    use.counts.workgroups += work.workgroups;
}

void before_draw(CommandBuffer &buffer, VkPipelineBindPoint point, Work work) {
    Recording &recording = *buffer.recording;
    BindPoint &bound = buffer.bound.points[point];
    Pipeline *pipeline = bound.shaders.current();
    if (buffer.device.tracks_descriptors()) note_shader_writes(recording.writes, bound.sets, pipeline);
    if (!pipeline || pipeline->id.empty()) return recording.stop_timers();

    const Choice choice = choose_variant(buffer, bound, *pipeline, work);
    count_draw(buffer, bound, *pipeline, choice, work);
    if (recording.is_timed)
        for (Track &track : recording.tracks) track.timer.enter(*pipeline);
    bound.shaders.apply(buffer.device, buffer.swapped(), point, choice.variant);
    if (choice.extra_set)
        bound.sets.bind_extra(buffer.device, buffer.swapped(), point, *pipeline->layout, choice.extra_set);
}

void after_draw(CommandBuffer &buffer, VkPipelineBindPoint point) {
    buffer.bound.points[point].sets.restore(buffer.device, buffer.swapped(), point);
    // Outside a render pass, the next command could be any copy or clear.
    if (point == VK_PIPELINE_BIND_POINT_COMPUTE) buffer.recording->stop_timers();
}

Work vertices(uint64_t count, uint32_t instances) { return {true, count * instances, 0}; }
Work draw_work(uint32_t count, uint32_t instances, uint32_t, uint32_t) { return vertices(count, instances); }
Work indexed_work(uint32_t count, uint32_t instances, uint32_t, int32_t, uint32_t) {
    return vertices(count, instances);
}
Work group_work(uint32_t x, uint32_t y, uint32_t z) { return {true, 0, uint64_t{x} * y * z}; }
Work base_group_work(uint32_t, uint32_t, uint32_t, uint32_t x, uint32_t y, uint32_t z) { return group_work(x, y, z); }

template <class Info> uint64_t sum_of(uint32_t Info::*member, const Info *infos, uint32_t count, size_t stride) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; ++i)
        total += reinterpret_cast<const Info *>(reinterpret_cast<const char *>(infos) + i * stride)->*member;
    return total;
}

Work multi_work(uint32_t count, const VkMultiDrawInfoEXT *draws, uint32_t instances, uint32_t, uint32_t stride) {
    return vertices(sum_of(&VkMultiDrawInfoEXT::vertexCount, draws, count, stride), instances);
}

Work multi_indexed_work(uint32_t count, const VkMultiDrawIndexedInfoEXT *draws, uint32_t instances, uint32_t,
                        uint32_t stride, const int32_t *) {
    return vertices(sum_of(&VkMultiDrawIndexedInfoEXT::indexCount, draws, count, stride), instances);
}

// `work_of` takes the command's arguments, or is null.
template <auto command, VkPipelineBindPoint point, auto work_of, class... Arguments>
VKAPI_ATTR void VKAPI_CALL draw(VkCommandBuffer handle, Arguments... arguments) {
    CommandBuffer &buffer = command_buffer_of(handle);
    Work work;
    if constexpr (!std::is_null_pointer_v<decltype(work_of)>) work = work_of(arguments...);
    before_draw(buffer, point, work);
    buffer.forward<command>(arguments...);
    after_draw(buffer, point);
}

} // namespace

#define PREDRAW_DRAW(name, work_of) \
    PREDRAW_HOOK_AS(name, draw<&Dispatch::name, VK_PIPELINE_BIND_POINT_GRAPHICS, work_of>)
#define PREDRAW_DISPATCH(name, work_of) \
    PREDRAW_HOOK_AS(name, draw<&Dispatch::name, VK_PIPELINE_BIND_POINT_COMPUTE, work_of>)

Hooks draw_hooks() {
    return {PREDRAW_DRAW(CmdDraw, draw_work),
            PREDRAW_DRAW(CmdDrawIndexed, indexed_work),
            PREDRAW_DRAW(CmdDrawMulti, multi_work),
            PREDRAW_DRAW(CmdDrawMultiIndexed, multi_indexed_work),
            PREDRAW_DRAW(CmdDrawMeshTasks, group_work),
            PREDRAW_DRAW(CmdDrawIndirect, nullptr),
            PREDRAW_DRAW(CmdDrawIndexedIndirect, nullptr),
            PREDRAW_DRAW(CmdDrawIndirectCount, nullptr),
            PREDRAW_DRAW(CmdDrawIndexedIndirectCount, nullptr),
            PREDRAW_DRAW(CmdDrawIndirectByteCount, nullptr),
            PREDRAW_DRAW(CmdDrawMeshTasksIndirect, nullptr),
            PREDRAW_DRAW(CmdDrawMeshTasksIndirectCount, nullptr),
            PREDRAW_DISPATCH(CmdDispatch, group_work),
            PREDRAW_DISPATCH(CmdDispatchBase, base_group_work),
            PREDRAW_DISPATCH(CmdDispatchIndirect, nullptr)};
}

} // namespace predraw
