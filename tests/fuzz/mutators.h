// Changes that keep an input well-formed enough to get past the first checks, which changes to bytes seldom do.
#pragma once

#include <algorithm>
#include <array>
#include <random>

#include "replay/base/bytes.h"

// libFuzzer's own mutations, which know the dictionary and the values that the code compares.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);  // NOLINT(readability-*)

namespace vkscope::fuzz {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  uint64_t any() { return random_(); }
  uint64_t below(uint64_t count) { return random_() % count; }
  bool oneIn(uint64_t count) { return below(count) == 0; }
  auto& among(auto& list) { return list[below(list.size())]; }

  // Small, beside the old value, or at an edge.
  uint64_t number(uint64_t old) {
    const uint64_t power = uint64_t{1} << below(oneIn(2) ? 33 : 64);
    const std::array<uint64_t, 10> numbers{0,       1,     below(8),  below(300),  old + 1,
                                           old - 1, power, power - 1, old ^ power, UINT64_MAX - below(2)};
    return among(numbers);
  }

  // Removes, repeats or moves a short run of the items.
  void rearrange(auto& list) {
    if (list.empty()) return;
    const size_t first = below(list.size());
    const auto begin = list.begin() + first;
    const auto end = begin + 1 + (oneIn(2) ? 0 : below(std::min<size_t>(list.size() - first, 12)));
    const std::remove_reference_t<decltype(list)> run(begin, end);
    const uint64_t choice = below(3);
    if (choice > 0) list.erase(begin, end);
    const size_t near = std::min(list.size(), first - std::min(first, below(8)) + below(8));
    if (choice < 2) list.insert(list.begin() + (oneIn(2) ? near : below(list.size() + 1)), run.begin(), run.end());
  }

 private:
  std::mt19937_64 random_;
};

// Each gives at most `most` bytes.
Bytes mutateRecords(ByteSpan input, size_t most, Dice& dice);
Bytes mutateShader(ByteSpan input, size_t most, Dice& dice);

}  // namespace vkscope::fuzz
