// Takes an option's word, however it is typed, for a value of one of the protocol's enums.
#pragma once

#include <cctype>

#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::cli {

// "Device-Local", "device_local" and "deviceLocal" are one word, and so are "buffer" and "buffers".
inline std::string plain(std::string_view word) {
  std::string letters;
  for (const unsigned char letter : word)
    if (std::isalnum(letter)) letters += static_cast<char>(std::tolower(letter));
  if (letters.ends_with('s')) letters.pop_back();
  if (letters == "byte") return "size";
  return letters == "kind" ? "memorykind" : letters;
}

// Of the values up to `last`. Fails with InvalidParams, naming the option and the nearest word.
template <class Enum>
Enum choose(std::string_view option, const std::string& word, Enum last) {
  std::vector<std::string_view> names;
  for (int value = 0; value <= static_cast<int>(last); ++value)
    if (plain(names.emplace_back(nameOf(static_cast<Enum>(value)))) == plain(word)) return static_cast<Enum>(value);
  fail(ErrorCode::InvalidParams, "{} cannot be \"{}\"{}", option, word, protocol::suggestion(word, names));
}

}  // namespace vkscope::cli
