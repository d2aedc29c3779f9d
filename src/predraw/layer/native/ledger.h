// One device's records on disk: a log that only grows, and totals that are replaced. Both survive a crash.
#pragma once

#include "totals.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace predraw {

struct RunTotals {
    uint64_t submissions = 0, presents = 0;
};

class Ledger {
  public:
    ~Ledger();

    // With no folder, nothing is written.
    void open(const std::string &records_folder, const Json &device_record);

    // The totals last as long as the ledger. `record` is logged if the id is new.
    Totals &totals_for(const std::string &id, const Json &record);
    void save_module(const std::string &hash, const Words &code) const;

    // The ledger's totals, and those of its pipelines, may be changed only in here.
    template <class Change> void update(const Change &change) {
        const std::lock_guard lock(mutex);
        change(run);
        is_stale = true;
    }
    // Only inside `update`. The line is written with the totals.
    void queue_record(const Json &record);

    // Totals are saved ten times a second. This is for news that a crash should not lose, and is skipped once it has
    // taken a noticeable share of the run.
    void save_soon();
    void save();

  private:
    using Clock = std::chrono::steady_clock;

    void keep_saving();
    std::string describe_totals() const;

    std::string folder, log_path, totals_path;
    // `saving` keeps an older snapshot from replacing a newer one, and is taken first.
    std::mutex saving, mutex;
    RunTotals run;
    std::map<std::string, Totals> pipelines;
    std::string queued_lines;
    bool is_stale = false, is_closing = false;
    Clock::time_point opened = Clock::now();
    Clock::duration time_saving{};
    std::condition_variable closing;
    std::thread saver;
};

} // namespace predraw
