#include "submission.h"

#include "recording.h"

#include <algorithm>

namespace predraw {

Execution Submissions::prepare(std::shared_ptr<Recording> recording, size_t position_in_call) {
    Execution execution{std::move(recording)};
    Recording &contents = *execution.recording;
    execution.track = &contents.tracks.back();
    if (contents.tracks.size() > 1 && !contents.uses.empty()) {
        const std::lock_guard lock(mutex);
        const Turn turn = turns.next(scramble(contents.kind_of_work() + position_in_call));
        execution.turn = turn;
        if (!turn.has_variants()) execution.track = &contents.tracks.front();
    }
    const Track &track = *execution.track;
    execution.has_epilogue = track.needs_epilogue() && !track.samples.has_lost_buffer() &&
                             (device.measures || is_picked(contents.submissions++, guard_sampling_period));
    if (!execution.has_epilogue) return execution;
    // If an earlier submission is still running, its results will be overwritten.
    const std::lock_guard lock(mutex);
    const auto is_earlier = [&](const Execution &other) { return other.track == &track; };
    pending.erase(std::remove_if(pending.begin(), pending.end(), is_earlier), pending.end());
    track.clear_results();
    return execution;
}

void Submissions::note_submitted(std::vector<Execution> executions) {
    bool has_news = device.mode == Mode::capture;
    device.ledger.update([&](RunTotals &run) {
        ++run.submissions;
        for (const Execution &execution : executions) {
            for (const auto &[totals, use] : execution.recording->uses) has_news |= totals->counts.draws == 0;
            execution.recording->count_submission();
        }
    });
    if (has_news) device.ledger.save_soon();
    const std::lock_guard lock(mutex);
    for (Execution &execution : executions)
        if (execution.has_epilogue) pending.push_back(std::move(execution));
}

void Submissions::collect() {
    std::unique_lock lock(mutex);
    std::vector<Execution> running;
    for (Execution &execution : pending)
        if (execution.track->has_results()) read_results(execution);
        else running.push_back(std::move(execution));
    const bool has_news = running.size() != pending.size();
    pending = std::move(running);
    lock.unlock();
    if (has_news && device.mode == Mode::capture) device.ledger.save_soon();
}

void Submissions::read_results(const Execution &execution) {
    std::optional<Timing> timing = execution.track->timer.read();
    device.ledger.update([&](RunTotals &) {
        execution.track->samples.read();
        if (!timing) return;
        if (!execution.turn || !execution.turn->has_variants())
            for (const auto &[totals, measured] : timing->pipelines) totals->add_submission(measured);
        if (!execution.turn) return;
        if (const std::optional<Json> pair = turns.add(*execution.turn, std::move(*timing)))
            device.ledger.queue_record(*pair);
    });
}

} // namespace predraw
