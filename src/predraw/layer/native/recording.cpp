#include "recording.h"

namespace predraw {
namespace {

// Keeps the four highest bits, so that a few more vertices seldom make another kind of work.
uint64_t roughly(uint64_t amount) {
    int shift = 0;
    while (amount >> shift >= 16) ++shift;
    return amount >> shift << shift;
}

} // namespace

void Track::write_prologue(VkCommandBuffer commands) const {
    timer.write_start(commands);
    preambles.write(commands);
}

void Track::write_epilogue(VkCommandBuffer commands) const {
    if (!done) return;
    constexpr VkAccessFlags read = VK_ACCESS_TRANSFER_READ_BIT, write = VK_ACCESS_TRANSFER_WRITE_BIT;
    constexpr VkPipelineStageFlags transfer = VK_PIPELINE_STAGE_TRANSFER_BIT, host = VK_PIPELINE_STAGE_HOST_BIT;
    timer.write_stop(commands);
    device.barrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT, transfer, read | write);
    timer.write_copies(commands);
    samples.write_copies(device, commands);
    device.barrier(commands, transfer, write, transfer | host, write | VK_ACCESS_HOST_READ_BIT);
    device.vk.CmdFillBuffer(commands, done->range.buffer, done->range.offset, word_size, 1);
    // The program's next writes to its buffers must wait for the copies.
    device.barrier(commands, transfer, write, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | host, VK_ACCESS_HOST_READ_BIT);
}

void Track::clear_results() const {
    if (done) __atomic_store_n(done->words, 0, __ATOMIC_RELEASE);
}

void PipelineUse::add(const PipelineUse &other) {
    counts.add(other.counts);
    for (const auto &[words, weight] : other.pushed) pushed[words].add(weight);
    is_ever_unpushed.resize(std::max(is_ever_unpushed.size(), other.is_ever_unpushed.size()));
    for (size_t i = 0; i < other.is_ever_unpushed.size(); ++i)
        if (other.is_ever_unpushed[i]) is_ever_unpushed[i] = true;
}

Recording::Recording(Device &owner, const QueueFamily &queue_family, bool secondary, VkCommandBufferUsageFlags flags)
    : device(owner), family(queue_family), is_secondary(secondary), usage(flags), serial(owner.recordings++) {
    // Such a secondary may run twice in one primary, with no place between to reset its queries.
    const bool may_repeat = is_secondary && (usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    is_timed = device.measures && family.properties.timestampValidBits != 0 && !may_repeat && !may_run_on_two_queues();
    is_sampled = device.samples_buffers && (device.mode == Mode::capture || is_picked(serial, guard_sampling_period));
}

bool Recording::may_run_on_two_queues() const {
    return (usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) && family.created_queues > 1;
}

void Recording::note_rendering(bool resumes, bool suspends) {
    if (resumes && !suspends_pass) resumes_pass = true;
    suspends_pass = suspends;
}

void Recording::stop_timers() {
    for (Track &track : tracks) track.timer.leave();
}

void Recording::execute(const std::shared_ptr<Recording> &secondary) {
    stop_timers();
    secondaries.push_back(secondary);
    for (const auto &[totals, use] : secondary->uses) uses[totals].add(use);
    for (size_t i = 0; i < tracks.size(); ++i) tracks[i].timer.include(secondary->tracks[i].timer);
    tracks.back().samples.include(secondary->tracks.back().samples, writes.now());
    if (secondary->resumes_pass || secondary->suspends_pass)
        note_rendering(secondary->resumes_pass, secondary->suspends_pass);
    releases_buffer |= secondary->releases_buffer;
}

void Recording::finish() {
    stop_timers();
    if (is_secondary) return;
    for (Track &track : tracks) {
        const bool may_sample = !releases_buffer && !suspends_pass && !may_run_on_two_queues();
        const bool has_samples = may_sample && track.samples.reserve(track.scratch, writes);
        const bool has_times = track.timer.reserve(!resumes_pass && !suspends_pass);
        if (has_samples || has_times) track.done = track.scratch.bytes(BlockKind::results, word_size);
    }
}

uint64_t Recording::kind_of_work() const {
    uint64_t kind = 0;
    for (const auto &[totals, use] : uses)
        for (const uint64_t part : {number_of(totals), roughly(use.counts.draws), roughly(use.counts.vertices),
                                    roughly(use.counts.workgroups)})
            kind = scramble(kind + part);
    return kind;
}

void Recording::count_submission() const {
    for (const auto &[totals, use] : uses) {
        totals->counts.add(use.counts);
        for (const auto &[words, weight] : use.pushed) totals->push.add(words, weight);
        for (size_t i = 0; i < use.is_ever_unpushed.size(); ++i)
            if (use.is_ever_unpushed[i]) totals->push.summary.mark_varying(i);
    }
}

} // namespace predraw
