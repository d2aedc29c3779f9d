#include "dispatch.h"

#include <cstring>

namespace predraw {
namespace {

// An extension's spelling exists only if the program enabled it, so those come before the core's.
constexpr const char *suffixes[] = {"KHR", "EXT", "AMD", ""};

PFN_vkVoidFunction find_any_spelling(VkDevice device, PFN_vkGetDeviceProcAddr find, const char *stem) {
    for (const char *suffix : suffixes)
        if (const auto function = find(device, (std::string("vk") + stem + suffix).c_str())) return function;
    return nullptr;
}

} // namespace

Dispatch load_dispatch(VkDevice device, PFN_vkGetDeviceProcAddr find) {
    Dispatch vk;
#define PREDRAW_LOAD_NEWER(name) vk.name = reinterpret_cast<decltype(vk.name)>(find_any_spelling(device, find, #name));
#define PREDRAW_LOAD(name, suffix) PREDRAW_LOAD_NEWER(name)
    PREDRAW_ALL_FUNCTIONS(PREDRAW_LOAD, PREDRAW_LOAD_NEWER)
    vk.GetDeviceProcAddr = find;
    return vk;
}

std::string stem_of(const char *function) {
    std::string stem = std::strncmp(function, "vk", 2) == 0 ? function + 2 : function;
    for (const char *suffix : suffixes) {
        const size_t length = std::strlen(suffix);
        if (stem.size() > length && stem.compare(stem.size() - length, length, suffix) == 0)
            return stem.substr(0, stem.size() - length);
    }
    return stem;
}

} // namespace predraw
