// Finds where a sequence repeats itself.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vkscope::graph {

// The `period` symbols from `start` come `count` times in a row, which is at least twice.
struct Repetition {
  size_t start = 0;
  size_t period = 0;
  size_t count = 0;

  bool operator==(const Repetition&) const = default;
};

inline constexpr size_t kLongestPeriod = 256;

// In order, and never overlapping. From the left, each is the one that repeats the most symbols.
std::vector<Repetition> findRepetitions(std::span<const uint64_t> symbols);

}  // namespace vkscope::graph
