// What the layer counts for a pipeline: in one command buffer, and in the whole run.
#pragma once

#include "plan.h"
#include "reasons.h"
#include "values.h"

#include <array>

namespace predraw {

struct VariantCounts {
    uint64_t draws = 0;
    // How many draws had the guard in their shader checked, and for how many it held.
    uint64_t checked = 0, held = 0;
};

// What is known once a command buffer is recorded.
struct Counts {
    uint64_t draws = 0, vertices = 0, workgroups = 0;
    std::array<uint64_t, reason_count> by_reason{};
    std::vector<VariantCounts> variants;
    // Only a capture has these: the draws that could have no prologue, and by "set:binding" those whose uniform buffer
    // it could not read.
    uint64_t without_prologue = 0;
    std::map<std::string, uint64_t> unreadable;

    VariantCounts &of_variant(size_t index);
    void add(const Counts &other);
};

// What the GPU's queries give.
struct Measurement {
    uint64_t draws = 0, nanoseconds = 0;
    uint64_t vertex_invocations = 0, fragment_invocations = 0, compute_invocations = 0;

    void add(const Measurement &other);
};

struct Totals {
    std::string id;
    Counts counts;
    Measurement measured;
    uint64_t measured_submissions = 0;
    std::vector<std::pair<Place, WordSummary>> buffers;
    PushSummary push;

    void add_submission(const Measurement &measurement);
    WordSummary &buffer_at(const Place &place);
    Json describe() const;
};

// Of one submission of a command buffer.
struct Timing {
    // With its prologue.
    uint64_t nanoseconds = 0;
    std::map<Totals *, Measurement> pipelines;
};

} // namespace predraw
