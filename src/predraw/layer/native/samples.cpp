#include "samples.h"

#include <algorithm>

namespace predraw {
namespace {

constexpr uint64_t always_picked = 32;
// In bytes: of one buffer's values, and of all that one command buffer copies.
constexpr VkDeviceSize longest_sample = 16 << 10, most_sampled = 4 << 20;

// In whole words.
std::optional<BufferRange> copyable_part(const BoundSets &sets, const Layout &layout, const Place &place,
                                         VkDeviceSize size) {
    const std::optional<BufferRange> range = sets.resolve(layout, place);
    if (!range || !range->buffer || !range->buffer->is_copyable || range->size < word_size) return std::nullopt;
    return range->part(0, std::min(size, range->size / word_size * word_size));
}

} // namespace

uint64_t scramble(uint64_t value) {
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; ++round) {
        value = (value + 1) * golden_ratio;
        value ^= value >> 32;
    }
    return value;
}

bool is_picked(uint64_t index, uint64_t period, uint64_t seed) {
    return index < always_picked || scramble(scramble(seed) + index) % period == 0;
}

void Samples::ask_for_values(Pipeline &pipeline, const BoundSets &sets, uint64_t time) {
    Request request{&pipeline.totals(), time};
    for (const Place &place : pipeline.uniform_buffers)
        if (const auto range = copyable_part(sets, *pipeline.layout, place, longest_sample))
            request.parts.push_back({place, *range});
    if (!request.parts.empty()) requests.push_back(std::move(request));
}

void Samples::ask_for_guard(Pipeline &pipeline, const BoundSets &sets, size_t variant, bool push_holds, uint64_t time) {
    const PlannedVariant &guarded = pipeline.planned->variants[variant];
    Request request{&pipeline.totals(), time, {}, &guarded, variant, push_holds};
    VkDeviceSize size = 0;
    for (const ExpectedWord &check : guarded.buffer_checks)
        size = std::max(size, VkDeviceSize{check.offset} + word_size);
    for (const ExpectedWord &check : guarded.buffer_checks) {
        const auto range = copyable_part(sets, *pipeline.layout, check.place, size);
        if (!range || range->size < VkDeviceSize{check.offset} + word_size) return;
        request.parts.push_back({check.place, *range});
    }
    requests.push_back(std::move(request));
}

void Samples::include(const Samples &secondary, uint64_t time) {
    for (const Request &request : secondary.requests) requests.emplace_back(request).time = time;
}

bool Samples::reserve(Scratch &scratch, const WriteLog &writes) {
    std::map<std::vector<uint64_t>, const uint32_t *> known;
    VkDeviceSize total = 0;
    for (Request &request : requests)
        for (Part &part : request.parts) {
            const auto &[buffer, offset, size] = part.range;
            part.is_overwritten = writes.has_written_since(part.range, request.time);
            const uint32_t *&copy = known[{number_of(buffer->handle), offset, size}];
            if (!copy && total < most_sampled && !buffer->is_lost())
                if (const std::optional<Slice> slice = scratch.bytes(BlockKind::results, size)) {
                    copies.emplace_back(part.range, *slice);
                    copy = slice->words;
                    total += size;
                }
            part.copy = copy;
        }
    return !copies.empty();
}

void Samples::write_copies(const Device &device, VkCommandBuffer epilogue) const {
    for (const auto &[source, target] : copies) {
        const VkBufferCopy region{source.offset, target.range.offset, source.size};
        device.vk.CmdCopyBuffer(epilogue, source.buffer->handle, target.range.buffer, 1, &region);
    }
}

bool Samples::has_lost_buffer() const {
    return std::any_of(copies.begin(), copies.end(), [](const auto &copy) { return copy.first.buffer->is_lost(); });
}

void Samples::read() const {
    for (const Request &request : requests)
        if (request.guarded) read_guard(request);
        else read_values(request);
}

void Samples::read_values(const Request &request) {
    for (const Part &part : request.parts) {
        if (!part.copy) continue;
        WordSummary &summary = request.totals->buffer_at(part.place);
        const size_t count = part.range.size / word_size;
        summary.add(part.copy, count);
        for (size_t i = 0; part.is_overwritten && i < count; ++i) summary.mark_varying(i);
    }
}

void Samples::read_guard(const Request &request) {
    bool holds = request.push_holds;
    for (size_t i = 0; i < request.parts.size(); ++i) {
        const Part &part = request.parts[i];
        if (!part.copy || part.is_overwritten) return;
        const ExpectedWord &check = request.guarded->buffer_checks[i];
        holds &= check.matches(part.copy[check.offset / word_size]);
    }
    VariantCounts &counts = request.totals->counts.of_variant(request.variant);
    ++counts.checked;
    counts.held += holds ? 1 : 0;
}

} // namespace predraw
