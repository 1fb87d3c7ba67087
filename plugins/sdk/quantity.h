// Reads counts, sizes and times as people type them: "10,000", "256 MiB", "1g", "16.6ms".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace vkscope::plugins {

enum class Dimension : uint8_t { Count, Bytes, Nanoseconds };

struct Quantity {
  uint64_t value = 0;
  std::string problem;  // Empty when it was read. Else it goes on from "The text is X, which ".
};

// What could mean two things, such as "16,667 ms" or a size with no unit, is a problem.
Quantity readQuantity(std::string_view typed, Dimension dimension);

// Without the spaces at its ends, and with plain spaces for those that word processors put in.
std::string trimmed(std::string_view typed);

}  // namespace vkscope::plugins
