// The layer's copy of a command buffer's push constants.
#pragma once

#include "layouts.h"

namespace predraw {

class PushConstants {
  public:
    // `layout` may be null, which leaves the words unknown.
    void set(const Layout *layout, uint32_t offset, uint32_t size, const void *values);

    // Nothing unless it was last pushed with the same ranges. Drivers differ in what a shader then reads.
    std::optional<uint32_t> word(const Layout &layout, size_t index) const;
    bool match(const Layout &layout, const std::vector<ExpectedWord> &expected) const;

  private:
    struct Pushed {
        uint32_t value = 0;
        std::optional<size_t> push_key;
    };
    std::vector<Pushed> words;
};

} // namespace predraw
