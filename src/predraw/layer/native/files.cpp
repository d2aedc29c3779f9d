#include "files.h"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <unistd.h>

namespace predraw {
namespace {

bool write_file(const std::string &path, std::string_view data, const char *mode) {
    std::FILE *file = std::fopen(path.c_str(), mode);
    if (!file) return false;
    const bool is_whole = std::fwrite(data.data(), 1, data.size(), file) == data.size();
    return std::fclose(file) == 0 && is_whole;
}

} // namespace

std::string unique_name() {
    static std::atomic<unsigned> count{0};
    // A process id alone may be used again, or be the same in two containers.
    const auto time = std::chrono::steady_clock::now().time_since_epoch().count();
    return std::to_string(time) + "-" + std::to_string(getpid()) + "-" + std::to_string(count++);
}

void append_to_file(const std::string &path, std::string_view data) { write_file(path, data, "abe"); }

void replace_file(const std::string &path, std::string_view data) {
    const std::string temporary = path + "." + unique_name() + ".tmp";
    if (!write_file(temporary, data, "wbe") || std::rename(temporary.c_str(), path.c_str()) != 0)
        std::remove(temporary.c_str());
}

} // namespace predraw
