// Parses the declarations that a user types, or pastes from a shader, to describe a buffer.
#pragma once

#include "plugins/inspector/buffers/layout_tokens.h"
#include "plugins/inspector/buffers/type_words.h"

namespace vkscope::plugins::buffers {

enum class Packing : uint8_t { Std430, Std140, Scalar };
inline constexpr std::string_view kPackings[]{"std430", "std140", "scalar"};

struct Declaration {
  std::string name;
  TextPlace place;
  NumbersShape numbers;
  std::optional<size_t> structure;  // In place of the numbers.
  std::vector<uint64_t> lengths;    // Outermost first. Zero for `[]`.
  std::optional<bool> rowMajor;
  std::optional<uint64_t> offset;
  std::optional<uint64_t> align;
};

struct Structure {
  std::string name;
  std::vector<Declaration> members;
  uint32_t depth = 1;
};

struct Declarations {
  std::vector<Structure> structures;  // Each after those that it holds. The last is the buffer's.
  std::optional<Packing> packing;     // That a `layout` names.
  bool isBlock = false;               // Which a buffer holds once, where bare declarations repeat.
  bool uniform = false;               // And no push constant.
  bool rowMajor = false;
};

// Fails as `failAt` does.
Declarations parseLayout(std::string_view source);

}  // namespace vkscope::plugins::buffers
