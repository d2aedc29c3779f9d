// Follows submitted command buffers until their epilogues' results are in the ledger.
#pragma once

#include "turns.h"

#include <memory>
#include <mutex>

namespace predraw {

struct Device;
struct Recording;
struct Track;

// One submission of one command buffer.
struct Execution {
    std::shared_ptr<Recording> recording;
    const Track *track = nullptr;
    // Only in a comparison.
    std::optional<Turn> turn;
    bool has_epilogue = false;
};

class Submissions {
  public:
    explicit Submissions(Device &owner) : device(owner) {}

    // Chooses what to run, before the driver is called.
    Execution prepare(std::shared_ptr<Recording> recording, size_t position_in_call);
    // After the driver has taken them.
    void note_submitted(std::vector<Execution> executions);
    // Reads the results that are there. It never waits.
    void collect();

  private:
    void read_results(const Execution &execution);

    Device &device;
    // It is taken before the ledger's.
    std::mutex mutex;
    std::vector<Execution> pending;
    Turns turns;
};

} // namespace predraw
