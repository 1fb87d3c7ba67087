// Cuts a typed layout into words and signs, as a shader's preprocessor would.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vkscope::plugins::buffers {

// Both from 1. A column counts characters.
struct TextPlace {
  uint32_t line = 1;
  uint32_t column = 1;
};
// With InvalidParams, in a message that begins "line L, column C of the layout: ".
[[noreturn]] void failAt(TextPlace place, const std::string& message);

struct Token {
  std::string_view text;  // Empty at the end.
  TextPlace place;        // Of a macro's tokens, where it is used.
  bool beginsLine = false;

  bool isName() const;
};

// With macros replaced, and no comments or directives. They point into the source.
std::vector<Token> tokensOf(std::string_view source);

}  // namespace vkscope::plugins::buffers
