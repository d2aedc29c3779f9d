#include "write_log.h"

#include <algorithm>

namespace predraw {
namespace {

// Past this, the last write to a memory grows to cover new ones, which keeps a draw's checks quick.
constexpr size_t most_writes_to_memory = 128;

} // namespace

std::pair<const Memory *, WriteLog::Write> WriteLog::locate(const BufferRange &range) {
    const Buffer &buffer = *range.buffer;
    if (buffer.memory->is_external) return {nullptr, {0, VK_WHOLE_SIZE}};
    const VkDeviceSize begin = buffer.memory_offset + range.offset;
    return {buffer.memory.get(), {begin, begin + range.size}};
}

void WriteLog::add(const BufferRange &range) {
    if (!range.buffer) return;
    if (!range.buffer->memory) return add_unknown();
    auto [memory, write] = locate(range);
    write.time = ++clock;
    std::vector<Write> &writes = by_memory[memory];
    for (Write &known : writes) {
        if (known.begin != write.begin || known.end != write.end) continue;
        known = write;
        return;
    }
    if (writes.size() < most_writes_to_memory) return writes.push_back(write);
    writes.back() = {std::min(writes.back().begin, write.begin), std::max(writes.back().end, write.end), write.time};
}

bool WriteLog::has_written_since(const BufferRange &range, uint64_t time) const {
    if (!range.buffer->memory) return true;
    const auto [memory, read] = locate(range);
    const auto found = by_memory.find(memory);
    if (found == by_memory.end()) return false;
    for (const Write &write : found->second)
        if (write.time > time && write.begin < read.end && read.begin < write.end) return true;
    return false;
}

} // namespace predraw
