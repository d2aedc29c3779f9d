// A comparison's turns. Submissions of the same kind of work are paired: one with the originals, one with the variants.
#pragma once

#include "totals.h"

namespace predraw {

struct Turn {
    uint64_t work = 0;
    // Among the submissions of that work.
    uint64_t index = 0;

    // The Thue-Morse sequence: each pair has one of each, and no rhythm of the program keeps step with their order.
    bool has_variants() const { return __builtin_parityll(index) != 0; }
};

class Turns {
  public:
    Turn next(uint64_t work);
    // The record of a pair, if this completes one.
    std::optional<Json> add(const Turn &turn, Timing timing);

  private:
    struct History {
        uint64_t submitted = 0;
        // The latest result that waits for its partner.
        std::optional<uint64_t> waiting_index;
        Timing waiting;
    };
    std::map<uint64_t, History> by_work;
};

} // namespace predraw
