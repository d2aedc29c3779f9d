// What the layer keeps of a command buffer's contents. It lasts until the buffer is reset and its results are read.
#pragma once

#include "prologue.h"
#include "samples.h"
#include "timer.h"
#include "write_log.h"

#include <deque>

namespace predraw {

// A submission runs the layer's prologue, the program's commands, and the layer's epilogue. The last two may be null.
struct TrackHandles {
    VkCommandBuffer commands = nullptr, prologue = nullptr, epilogue = nullptr;
};

// What the layer adds to one way of running the commands: with the originals, or with the variants.
struct Track {
    Track(Device &owner, const QueueFamily &family, VkCommandBuffer commands)
        : device(owner), scratch(owner.scratch), preambles(owner, scratch), timer(owner, scratch, family, commands) {}

    Device &device;
    Scratch scratch;
    Preambles preambles;
    Timer timer;
    Samples samples;
    // The epilogue sets this word last. Polling it needs no fence, and no call that a driver could block in.
    std::optional<Slice> done;

    bool needs_prologue() const { return !preambles.is_empty() || !timer.is_empty(); }
    bool needs_epilogue() const { return done.has_value(); }
    void write_prologue(VkCommandBuffer commands) const;
    void write_epilogue(VkCommandBuffer commands) const;

    bool has_results() const { return done && __atomic_load_n(done->words, __ATOMIC_ACQUIRE) != 0; }
    void clear_results() const;
};

// One pipeline's draws in one command buffer.
struct PipelineUse {
    Counts counts;
    // Only a capture has these.
    WeightedSets pushed;
    std::vector<bool> is_ever_unpushed;

    void add(const PipelineUse &other);
};

struct Recording {
    Recording(Device &owner, const QueueFamily &queue_family, bool secondary, VkCommandBufferUsageFlags flags);

    Device &device;
    const QueueFamily &family;
    const bool is_secondary;
    const VkCommandBufferUsageFlags usage;
    // Differs between recordings, so that they sample different draws.
    const uint64_t serial;
    bool is_timed = false, is_sampled = false;

    std::deque<Track> tracks;
    std::map<Totals *, PipelineUse> uses;
    WriteLog writes;
    std::vector<std::shared_ptr<Recording>> secondaries;
    // Nothing may run between the command buffer that suspends a render pass and the one that resumes it.
    bool resumes_pass = false, suspends_pass = false;
    // It hands a buffer to another queue family, after which the layer must not read that.
    bool releases_buffer = false;
    std::atomic<uint64_t> submissions{0};

    void add_track(VkCommandBuffer commands) { tracks.emplace_back(device, family, commands); }
    // Then the layer's buffers and queries would be written twice at once.
    bool may_run_on_two_queues() const;
    void note_rendering(bool resumes, bool suspends);
    void stop_timers();
    void execute(const std::shared_ptr<Recording> &secondary);
    void finish();

    // Equal for command buffers that use the same pipelines for about the same amounts.
    uint64_t kind_of_work() const;
    // Only inside the ledger's `update`.
    void count_submission() const;
};

} // namespace predraw
