// Tells what a change saves from noise, by timing it in pairs of runs with the original.
#pragma once

#include <array>
#include <cmath>
#include <functional>

#include "replay/engine/measurements.h"
#include "replay/engine/proof.h"

namespace vkscope::engine {

// `timeOf` runs the trace once, changed or not. There may be fewer rounds than asked for, once they disagree.
inline TimeSaved timeInPairs(uint32_t rounds, const std::function<double(bool changed)>& timeOf) {
  constexpr uint32_t kLeastRounds = 3;
  // Rounds that all agree go on to this many, which agree by chance once in 128 times.
  constexpr uint32_t kRoundsToTell = 8;
  std::vector<double> originals;
  std::vector<double> savings;
  Spread saved;
  for (uint32_t round = 0; round < std::max(rounds, kRoundsToTell); ++round) {
    // Each goes first in turn, so that a drift in the device's speed favours neither.
    std::array<double, 2> ns{};
    for (const uint32_t which : {round % 2, 1 - (round % 2)}) ns[which] = timeOf(which != 0);
    originals.push_back(ns[0]);
    savings.push_back(ns[0] - ns[1]);
    saved = spreadOf(savings);
    if (savings.size() >= std::min(rounds, kLeastRounds) && saved.low <= 0 && saved.high >= 0) break;
  }
  const Spread original = spreadOf(originals);
  TimeSaved time{.ns = saved.median, .lowNs = saved.low, .highNs = saved.high, .originalNs = original.median};
  if (savings.size() >= kRoundsToTell && std::abs(saved.median) > (original.high - original.low) / 2) {
    if (saved.low > 0) time.verdict = TimeSaved::Verdict::Saved;
    if (saved.high < 0) time.verdict = TimeSaved::Verdict::Slower;
  }
  return time;
}

}  // namespace vkscope::engine
