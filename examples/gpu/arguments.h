// Reads the numbers on an example's command line.
#pragma once

#include <charconv>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gpu {

// Throws std::runtime_error, naming the flag, unless the whole value is a number from `least` to `most`.
inline uint32_t parseCount(const std::string& flag, std::string_view value, uint32_t least, uint32_t most) {
  uint32_t count = 0;
  const char* end = std::to_address(value.end());
  const auto parsed = std::from_chars(std::to_address(value.begin()), end, count);
  if (parsed.ec != std::errc() || parsed.ptr != end || count < least || count > most)
    throw std::runtime_error(flag + " takes a whole number from " + std::to_string(least) + " to " +
                             std::to_string(most) + ", not \"" + std::string(value) + "\"");
  return count;
}

}  // namespace gpu
