// Reads and changes pNext chains. The program's own structures may be in read-only memory, so changes go to copies.
#pragma once

#include "api.h"

namespace predraw {

template <class T = VkBaseInStructure> const T *find_in_chain(const void *chain, VkStructureType type) {
    const auto *link = static_cast<const VkBaseInStructure *>(chain);
    while (link && link->sType != type) link = link->pNext;
    return reinterpret_cast<const T *>(link);
}

// Owns the copies, so it must outlive the call that gets the chain.
class ChainEditor {
  public:
    // A copy of the structure, in its place. Null if it is absent, or follows one whose size the layer does not know.
    template <class T> T *edit(const void *&chain, VkStructureType type) {
        const void **place = copy_through(chain, type);
        return place ? static_cast<T *>(const_cast<void *>(*place)) : nullptr;
    }

    // Whether the chain is now without it.
    bool remove(const void *&chain, VkStructureType type);

  private:
    // Returns the pointer that points to the copy of the structure.
    const void **copy_through(const void *&chain, VkStructureType type);

    std::vector<std::vector<uint64_t>> copies;
};

} // namespace predraw
