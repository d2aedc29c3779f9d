// Measures a command buffer on the GPU, in stretches of draws that have the same pipeline.
#pragma once

#include "pipelines.h"

namespace predraw {

class Timer {
  public:
    Timer(const Device &owner, Scratch &storage, const QueueFamily &family, VkCommandBuffer timed)
        : device(owner), scratch(storage), valid_bits(family.properties.timestampValidBits), commands(timed) {}

    // Before each draw.
    void enter(Pipeline &pipeline);
    // Ends the stretch, if there is one. None may cross the end of a subpass.
    void leave();
    // The secondary's timer must outlive this one.
    void include(const Timer &secondary);

    bool is_empty() const { return stretches.empty(); }
    // Makes room for the results once the commands are recorded. Returns whether there will be any.
    bool reserve(bool times_whole);
    // For the prologue, and the two for the epilogue.
    void write_start(VkCommandBuffer prologue) const;
    void write_stop(VkCommandBuffer epilogue) const;
    void write_copies(VkCommandBuffer epilogue) const;

    // Once the epilogue has run.
    std::optional<Timing> read() const;

  private:
    // Two timestamps in a row, of which the first is read. A tiled rasterizer, such as lavapipe's, takes a timestamp in
    // each tile together with the draws that follow it, so a lone one would tell when those were nearly done.
    using Mark = std::array<Query, 2>;

    struct Stretch {
        // Null for the whole command buffer.
        Totals *totals = nullptr;
        Mark begin{}, end{};
        std::optional<Query> statistics;
        bool is_compute = false;
        uint64_t draws = 0;
    };

    // What the epilogue copies for each stretch.
    struct Readings {
        uint64_t begin, end, invocations[2];
    };

    std::optional<Stretch> make_stretch(const Mark *shared_begin);
    std::optional<Query> statistics_for(const Pipeline &pipeline);
    void write_mark(VkCommandBuffer target, const Mark &mark) const;
    const Stretch *whole() const { return !is_empty() && !stretches.back().totals ? &stretches.back() : nullptr; }

    const Device &device;
    Scratch &scratch;
    uint32_t valid_bits;
    VkCommandBuffer commands;
    std::vector<Stretch> stretches;
    bool is_open = false;
    std::vector<const Scratch *> secondaries;
    std::optional<Slice> results;
};

} // namespace predraw
