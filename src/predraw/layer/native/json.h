// Writes JSON.
#pragma once

#include "api.h"

#include <string_view>

namespace predraw {

std::string hex(const void *data, size_t size);
inline std::string hex(const Words &words) { return hex(words.data(), words.size() * word_size); }

// An object or an array. In an array, the keys are empty.
class Json {
  public:
    static Json object() { return Json("{}"); }
    static Json array() { return Json("[]"); }

    Json &number(std::string_view key, uint64_t value);
    Json &flag(std::string_view key, bool value);
    Json &string(std::string_view key, std::string_view value);
    Json &child(std::string_view key, const Json &value);
    Json &append(const Json &value) { return child("", value); }

    const std::string &text() const { return characters; }

  private:
    explicit Json(const char *brackets);
    Json &member(std::string_view key, std::string_view value);

    std::string characters;
};

} // namespace predraw
