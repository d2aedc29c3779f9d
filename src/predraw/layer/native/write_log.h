// The memory that a command buffer's commands may have written so far. It goes by memory, since buffers alias.
#pragma once

#include "buffers.h"

namespace predraw {

class WriteLog {
  public:
    void add(const BufferRange &range);
    // For a write that could be anywhere.
    void add_unknown() { has_unknown = true; }

    bool may_have_written(const BufferRange &range) const { return has_unknown || has_written_since(range, 0); }
    // This one leaves out the writes that could be anywhere.
    bool has_written_since(const BufferRange &range, uint64_t time) const;
    uint64_t now() const { return clock; }

  private:
    struct Write {
        VkDeviceSize begin = 0, end = 0;
        uint64_t time = 0;
    };
    // The buffer must have memory.
    static std::pair<const Memory *, Write> locate(const BufferRange &range);

    std::map<const Memory *, std::vector<Write>> by_memory;
    uint64_t clock = 0;
    bool has_unknown = false;
};

} // namespace predraw
