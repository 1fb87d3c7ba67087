// Text that may not be UTF-8, as a program's names and the paths of files may not be.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace vkscope {

struct Utf8Letter {
  char32_t code = 0;  // U+FFFD for bytes that are no letter.
  size_t bytes = 0;
};

// Of a text that is not empty.
Utf8Letter firstLetter(std::string_view text);

// With U+FFFD for what is not UTF-8, exactly as JSON carries it to a client.
std::string validUtf8(std::string_view text);

// Controls, and what reorders a line.
bool commandsTerminal(char32_t letter);
// Valid, and with each of those letters spelt as in a JSON string.
std::string spellOutControls(std::string_view text);

// The path that became this one in JSON: a name that has U+FFFD and does not exist stands for the one entry of its
// folder that reads so. Fails with Io when several do. Any other path is given back.
std::string pathOnDisk(const std::string& path);

}  // namespace vkscope
