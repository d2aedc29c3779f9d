// Copies of the uniform buffers that draws read: for a capture's values, and to count how often a shader's guard held.
//
// No copy may be inside a render pass, so all are made in the epilogue. A buffer that the same command buffer wrote
// after the draw tells nothing then.
#pragma once

#include "bound_sets.h"
#include "pipelines.h"
#include "write_log.h"

namespace predraw {

// About one in this many is sampled: of a pipeline's draws in a command buffer, and of command buffers for their
// guards.
constexpr uint64_t draw_sampling_period = 16, guard_sampling_period = 64;

// Mixes the bits of a number.
uint64_t scramble(uint64_t value);

// True for the first few, and then at random, since a fixed stride could keep step with the program.
bool is_picked(uint64_t index, uint64_t period, uint64_t seed = 0);

class Samples {
  public:
    // `time` is the write log's.
    void ask_for_values(Pipeline &pipeline, const BoundSets &sets, uint64_t time);
    void ask_for_guard(Pipeline &pipeline, const BoundSets &sets, size_t variant, bool push_holds, uint64_t time);
    void include(const Samples &secondary, uint64_t time);

    // Makes room for the copies once the commands are recorded. Returns whether there will be any.
    bool reserve(Scratch &scratch, const WriteLog &writes);
    void write_copies(const Device &device, VkCommandBuffer epilogue) const;
    // The program may destroy a buffer that its shaders declare and never read.
    bool has_lost_buffer() const;

    // Once the epilogue has run, and only inside the ledger's `update`.
    void read() const;

  private:
    struct Part {
        Place place;
        BufferRange range;
        // Null if there was no room.
        const uint32_t *copy = nullptr;
        bool is_overwritten = false;
    };

    struct Request {
        Totals *totals = nullptr;
        uint64_t time = 0;
        std::vector<Part> parts;
        // Null for a capture's values.
        const PlannedVariant *guarded = nullptr;
        size_t variant = 0;
        bool push_holds = true;
    };

    static void read_values(const Request &request);
    static void read_guard(const Request &request);

    std::vector<Request> requests;
    std::vector<std::pair<BufferRange, Slice>> copies;
};

} // namespace predraw
