// What the layer knows of each of the program's handles of one type. Any thread may use it.
#pragma once

#include "api.h"

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

namespace predraw {

// All types share this code, which keeps the layer quick to compile.
class UntypedRegistry {
  protected:
    std::shared_ptr<void> find_key(uint64_t key) const;
    // Returns what was there. A null object removes it.
    std::shared_ptr<void> exchange(uint64_t key, std::shared_ptr<void> object);

  private:
    mutable std::shared_mutex mutex;
    std::unordered_map<uint64_t, std::shared_ptr<void>> objects;
};

inline uint64_t number_of(uint64_t handle) { return handle; }
inline uint64_t number_of(const void *handle) { return reinterpret_cast<uintptr_t>(handle); }

template <class Handle, class T> class Registry : public UntypedRegistry {
  public:
    std::shared_ptr<T> find(Handle handle) const { return std::static_pointer_cast<T>(find_key(number_of(handle))); }
    void add(Handle handle, std::shared_ptr<T> object) { exchange(number_of(handle), std::move(object)); }
    // Call this before the driver destroys the handle, since another thread may then be given the same one.
    std::shared_ptr<T> take(Handle handle) { return std::static_pointer_cast<T>(exchange(number_of(handle), nullptr)); }
};

} // namespace predraw
