#include "turns.h"

namespace predraw {
namespace {

// A program whose work never repeats must not fill the memory.
constexpr size_t most_kinds_of_work = 4096;

Json pair_record(uint64_t work, const Timing &before, const Timing &after) {
    const auto both = [](uint64_t first, uint64_t second) {
        return Json::array().number("", first).number("", second);
    };
    Json pipelines = Json::object();
    for (const auto &[totals, measured] : before.pipelines)
        if (const auto other = after.pipelines.find(totals); other != after.pipelines.end())
            pipelines.child(totals->id, both(measured.nanoseconds, other->second.nanoseconds));
    Json record = Json::object();
    record.string("record", "pair").string("work", hex(&work, sizeof work));
    return record.child("frame", both(before.nanoseconds, after.nanoseconds)).child("pipelines", pipelines);
}

} // namespace

Turn Turns::next(uint64_t work) {
    if (by_work.size() == most_kinds_of_work && by_work.count(work) == 0) by_work.clear();
    return {work, by_work[work].submitted++};
}

std::optional<Json> Turns::add(const Turn &turn, Timing timing) {
    const auto found = by_work.find(turn.work);
    // In the first pair, a driver may still be compiling.
    if (found == by_work.end() || turn.index < 2) return std::nullopt;
    History &history = found->second;
    if (history.waiting_index == (turn.index ^ 1))
        return turn.has_variants() ? pair_record(turn.work, history.waiting, timing)
                                   : pair_record(turn.work, timing, history.waiting);
    history.waiting_index = turn.index;
    history.waiting = std::move(timing);
    return std::nullopt;
}

} // namespace predraw
