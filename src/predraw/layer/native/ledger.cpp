#include "ledger.h"

#include "files.h"

#include <algorithm>
#include <csignal>
#include <sys/stat.h>
#include <unistd.h>

namespace predraw {
namespace {

constexpr std::chrono::milliseconds saving_interval{100};
// Saving may take one part in this many of the time.
constexpr int saving_share = 200;

// Many programs exit without destroying their device.
struct OpenLedgers {
    std::mutex mutex;
    std::map<Ledger *, pid_t> owners;
};
OpenLedgers &open_ledgers = *new OpenLedgers;

__attribute__((destructor)) void save_at_exit() {
    // In a forked child, the lock may be held by a thread that is not there.
    const std::unique_lock lock(open_ledgers.mutex, std::try_to_lock);
    if (!lock) return;
    for (const auto &[ledger, owner] : open_ledgers.owners)
        if (owner == getpid()) ledger->save();
}

} // namespace

Ledger::~Ledger() {
    if (!saver.joinable()) return;
    {
        const std::scoped_lock lock(open_ledgers.mutex, mutex);
        open_ledgers.owners.erase(this);
        is_closing = true;
    }
    closing.notify_one();
    saver.join();
    save();
}

void Ledger::open(const std::string &records_folder, const Json &device_record) {
    if (records_folder.empty()) return;
    folder = records_folder;
    const std::string stem = folder + "/" + unique_name();
    log_path = stem + ".jsonl";
    totals_path = stem + ".totals.json";
    append_to_file(log_path, device_record.text() + "\n");

    // The program's signals must go to its own threads.
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    saver = std::thread([this] { keep_saving(); });
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
    const std::lock_guard lock(open_ledgers.mutex);
    open_ledgers.owners[this] = getpid();
}

Totals &Ledger::totals_for(const std::string &id, const Json &record) {
    const std::scoped_lock lock(saving, mutex);
    Totals &totals = pipelines[id];
    if (totals.id.empty() && !folder.empty()) append_to_file(log_path, record.text() + "\n");
    if (totals.id.empty()) totals.id = id;
    return totals;
}

void Ledger::save_module(const std::string &hash, const Words &code) const {
    const std::string path = folder + "/modules/" + hash + ".spv";
    if (folder.empty() || access(path.c_str(), F_OK) == 0) return;
    mkdir((folder + "/modules").c_str(), 0777);
    replace_file(path, {reinterpret_cast<const char *>(code.data()), code.size() * word_size});
}

void Ledger::queue_record(const Json &record) {
    if (!folder.empty()) queued_lines += record.text() + "\n";
}

void Ledger::save_soon() {
    std::unique_lock lock(mutex);
    const bool is_affordable = time_saving < saving_interval + (Clock::now() - opened) / saving_share;
    lock.unlock();
    if (is_affordable) save();
}

void Ledger::save() {
    const std::lock_guard order(saving);
    const Clock::time_point start = Clock::now();
    std::unique_lock lock(mutex);
    if (!is_stale || folder.empty()) return;
    is_stale = false;
    const std::string totals = describe_totals(), lines = std::move(queued_lines);
    queued_lines.clear();
    lock.unlock();
    if (!lines.empty()) append_to_file(log_path, lines);
    replace_file(totals_path, totals);
    lock.lock();
    time_saving += Clock::now() - start;
}

void Ledger::keep_saving() {
    Clock::duration pause = saving_interval;
    std::unique_lock lock(mutex);
    while (!closing.wait_for(lock, pause, [this] { return is_closing; })) {
        lock.unlock();
        const Clock::time_point start = Clock::now();
        save();
        pause =
            std::clamp<Clock::duration>((Clock::now() - start) * saving_share, saving_interval, 20 * saving_interval);
        lock.lock();
    }
}

std::string Ledger::describe_totals() const {
    Json by_id = Json::object();
    for (const auto &[id, totals] : pipelines) by_id.child(id, totals.describe());
    Json totals = Json::object();
    totals.number("submissions", run.submissions).number("presents", run.presents);
    return totals.child("pipelines", by_id).text();
}

} // namespace predraw
