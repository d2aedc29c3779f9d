// Bounded summaries of the values that a pipeline was given.
#pragma once

#include "json.h"

#include <map>

namespace predraw {

// The first words seen, and which of them ever differed.
class WordSummary {
  public:
    void add(const uint32_t *words, size_t count, uint64_t samples = 1);
    // For a word whose value is not known.
    void mark_varying(size_t index);
    bool is_empty() const { return sample_count == 0; }
    Json describe() const;

  private:
    uint64_t sample_count = 0;
    Words first;
    // '1' or '0' for each word.
    std::string varies;
};

struct Weight {
    uint64_t draws = 0;
    // Vertices or workgroups.
    uint64_t work = 0;

    void add(Weight other) {
        draws += other.draws;
        work += other.work;
    }
};

// Whole sets of push constants.
using WeightedSets = std::map<Words, Weight>;

class PushSummary {
  public:
    void add(const Words &words, Weight weight);
    Json describe() const;

    WordSummary summary;

  private:
    WeightedSets heaviest;
};

} // namespace predraw
