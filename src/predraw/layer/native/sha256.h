// SHA-256, which names modules, pipelines and devices, and checks a plan.
#pragma once

#include "api.h"

namespace predraw {

// In hexadecimal.
std::string sha256(const void *data, size_t size);
inline std::string sha256(const std::string &text) { return sha256(text.data(), text.size()); }

} // namespace predraw
