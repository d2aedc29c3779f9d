#include "timer.h"

#include <cstring>

namespace predraw {

std::optional<Timer::Stretch> Timer::make_stretch(const Mark *shared_begin) {
    Stretch stretch;
    const auto fill = [&](Mark &mark) {
        for (Query &query : mark) query = scratch.query(BlockKind::timestamps, device.most_views).value_or(Query{});
        return mark[0].pool && mark[1].pool;
    };
    if (shared_begin) stretch.begin = *shared_begin;
    if ((!shared_begin && !fill(stretch.begin)) || !fill(stretch.end)) return std::nullopt;
    return stretch;
}

std::optional<Query> Timer::statistics_for(const Pipeline &pipeline) {
    if (!device.facts.has_statistics || device.program_has_statistics) return std::nullopt;
    if (pipeline.is_compute()) {
        // Lavapipe 22.3 crashes if a query begins with constants pushed to graphics stages and no graphics pipeline.
        // It gives 1 as its driver's version.
        const VkPhysicalDeviceProperties &properties = device.facts.properties;
        if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU && properties.driverVersion == 1) return std::nullopt;
        return scratch.query(BlockKind::compute_statistics, 1);
    }
    // A query that counts vertex shaders must not be active during a mesh draw.
    if (pipeline.stages.front().stage != VK_SHADER_STAGE_VERTEX_BIT) return std::nullopt;
    return scratch.query(BlockKind::graphics_statistics, device.most_views);
}

void Timer::write_mark(VkCommandBuffer target, const Mark &mark) const {
    for (const Query &query : mark)
        device.vk.CmdWriteTimestamp(target, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query.pool, query.index);
}

void Timer::enter(Pipeline &pipeline) {
    if (!is_open || stretches.back().totals != &pipeline.totals()) {
        const bool follows_another = is_open;
        leave();
        std::optional<Stretch> stretch = make_stretch(follows_another ? &stretches.back().end : nullptr);
        if (!stretch) return;
        stretch->totals = &pipeline.totals();
        stretch->is_compute = pipeline.is_compute();
        if (!follows_another) write_mark(commands, stretch->begin);
        if (const std::optional<Query> query = stretch->statistics = statistics_for(pipeline))
            device.vk.CmdBeginQuery(commands, query->pool, query->index, 0);
        stretches.push_back(*stretch);
        is_open = true;
    }
    ++stretches.back().draws;
}

void Timer::leave() {
    if (!is_open) return;
    is_open = false;
    const Stretch &stretch = stretches.back();
    if (stretch.statistics) device.vk.CmdEndQuery(commands, stretch.statistics->pool, stretch.statistics->index);
    write_mark(commands, stretch.end);
}

void Timer::include(const Timer &secondary) {
    if (secondary.is_empty()) return;
    stretches.insert(stretches.end(), secondary.stretches.begin(), secondary.stretches.end());
    secondaries.push_back(&secondary.scratch);
    secondaries.insert(secondaries.end(), secondary.secondaries.begin(), secondary.secondaries.end());
}

bool Timer::reserve(bool times_whole) {
    if (is_empty()) return false;
    if (const std::optional<Stretch> stretch = times_whole ? make_stretch(nullptr) : std::nullopt)
        stretches.push_back(*stretch);
    results = scratch.bytes(BlockKind::results, stretches.size() * sizeof(Readings));
    return results.has_value();
}

void Timer::write_start(VkCommandBuffer prologue) const {
    scratch.reset_queries(prologue);
    for (const Scratch *secondary : secondaries) secondary->reset_queries(prologue);
    if (const Stretch *stretch = whole()) write_mark(prologue, stretch->begin);
}

void Timer::write_stop(VkCommandBuffer epilogue) const {
    if (const Stretch *stretch = whole()) write_mark(epilogue, stretch->end);
}

void Timer::write_copies(VkCommandBuffer epilogue) const {
    if (!results) return;
    const VkDescriptorBufferInfo target = results->range;
    for (size_t i = 0; i < stretches.size(); ++i) {
        const auto copy = [&](const Query &query, size_t offset, size_t count) {
            device.vk.CmdCopyQueryPoolResults(epilogue, query.pool, query.index, 1, target.buffer,
                                              target.offset + i * sizeof(Readings) + offset, count * sizeof(uint64_t),
                                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        };
        const Stretch &stretch = stretches[i];
        copy(stretch.begin[0], offsetof(Readings, begin), 1);
        copy(stretch.end[0], offsetof(Readings, end), 1);
        if (stretch.statistics) copy(*stretch.statistics, offsetof(Readings, invocations), stretch.is_compute ? 1 : 2);
    }
}

std::optional<Timing> Timer::read() const {
    if (!results) return std::nullopt;
    const uint64_t mask = valid_bits < 64 ? (uint64_t{1} << valid_bits) - 1 : UINT64_MAX;
    const double tick = device.facts.properties.limits.timestampPeriod;
    Timing timing;
    for (size_t i = 0; i < stretches.size(); ++i) {
        const Stretch &stretch = stretches[i];
        Readings readings{};
        std::memcpy(&readings, results->words + i * sizeof(Readings) / word_size, sizeof readings);
        // The counter may wrap around. A difference of over half its range is two marks that were taken out of order.
        const uint64_t ticks = (readings.end - readings.begin) & mask;
        Measurement measured{stretch.draws,
                             ticks > mask / 2 ? 0 : static_cast<uint64_t>(static_cast<double>(ticks) * tick)};
        if (stretch.statistics && stretch.is_compute) {
            measured.compute_invocations = readings.invocations[0];
        } else if (stretch.statistics) {
            measured.vertex_invocations = readings.invocations[0];
            measured.fragment_invocations = readings.invocations[1];
        }
        if (stretch.totals) timing.pipelines[stretch.totals].add(measured);
        // The whole comes last. Without it, the sum stands in.
        timing.nanoseconds = measured.nanoseconds + (stretch.totals ? timing.nanoseconds : 0);
    }
    return timing;
}

} // namespace predraw
