// Writes the records. A failure loses them, and never troubles the program.
#pragma once

#include <string>
#include <string_view>

namespace predraw {

// Differs between calls and between processes.
std::string unique_name();

void append_to_file(const std::string &path, std::string_view data);

// A reader, or a crash, meets the old contents or the new.
void replace_file(const std::string &path, std::string_view data);

} // namespace predraw
