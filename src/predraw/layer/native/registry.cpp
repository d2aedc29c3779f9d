#include "registry.h"

namespace predraw {

std::shared_ptr<void> UntypedRegistry::find_key(uint64_t key) const {
    const std::shared_lock lock(mutex);
    const auto found = objects.find(key);
    return found == objects.end() ? nullptr : found->second;
}

std::shared_ptr<void> UntypedRegistry::exchange(uint64_t key, std::shared_ptr<void> object) {
    const std::unique_lock lock(mutex);
    auto &stored = objects[key];
    stored.swap(object);
    if (!stored) objects.erase(key);
    return object;
}

} // namespace predraw
