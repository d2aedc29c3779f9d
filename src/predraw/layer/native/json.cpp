#include "json.h"

namespace predraw {

std::string hex(const void *data, size_t size) {
    constexpr const char *digits = "0123456789abcdef";
    std::string text;
    for (const uint8_t byte : span(static_cast<const uint8_t *>(data), size)) {
        text += digits[byte >> 4];
        text += digits[byte & 15];
    }
    return text;
}

Json::Json(const char *brackets) : characters(brackets) {}

Json &Json::number(std::string_view key, uint64_t value) { return member(key, std::to_string(value)); }

Json &Json::flag(std::string_view key, bool value) { return member(key, value ? "true" : "false"); }

Json &Json::child(std::string_view key, const Json &value) { return member(key, value.characters); }

Json &Json::string(std::string_view key, std::string_view value) {
    std::string quoted = "\"";
    for (const char character : value) {
        if (character == '"' || character == '\\' || static_cast<uint8_t>(character) < ' ')
            quoted += "\\u00" + hex(&character, 1);
        else quoted += character;
    }
    return member(key, quoted + '"');
}

Json &Json::member(std::string_view key, std::string_view value) {
    const char closing = characters.back();
    characters.pop_back();
    if (characters.size() > 1) characters += ',';
    if (!key.empty()) characters.append("\"").append(key).append("\":");
    characters.append(value) += closing;
    return *this;
}

} // namespace predraw
