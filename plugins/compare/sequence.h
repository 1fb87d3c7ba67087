// Pairs the elements of two sequences, keeping their order: commands of two passes, or lines of two texts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace vkscope::plugins::compare {

// Places in A and in B. Both rise.
using Pairs = std::vector<std::pair<size_t, size_t>>;

// As many equal elements as there can be, unless that takes hundreds of edits among elements that both sides have. It
// then settles for fewer, so that its time stays linear.
Pairs pairEqual(std::span<const uint64_t> a, std::span<const uint64_t> b);

// For each way of telling elements apart, from the finest to the coarsest, a key for each element.
using Tiers = std::span<const std::vector<uint64_t>>;
// Each tier pairs what the finer ones have left between their pairs.
Pairs pairByTiers(Tiers a, Tiers b);

// Calls `visit(placeInA, placeInB)` for all elements in order. One with no partner has `kAbsent` for the other.
inline constexpr size_t kAbsent = SIZE_MAX;
template <class Visit>
void forEachAligned(const Pairs& pairs, size_t sizeA, size_t sizeB, Visit visit) {
  size_t a = 0;
  size_t b = 0;
  for (size_t i = 0; i <= pairs.size(); ++i) {
    const auto [nextA, nextB] = i < pairs.size() ? pairs[i] : std::pair(sizeA, sizeB);
    while (a < nextA) visit(a++, kAbsent);
    while (b < nextB) visit(kAbsent, b++);
    if (i < pairs.size()) visit(a++, b++);
  }
}

}  // namespace vkscope::plugins::compare
