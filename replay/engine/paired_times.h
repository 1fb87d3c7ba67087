// Tells what a change saves from noise, by timing it in pairs of runs with the original.
#pragma once

#include <array>
#include <cmath>
#include <functional>

#include "replay/engine/measurements.h"
#include "replay/engine/proof.h"

namespace vkscope::engine {

// Pairs that all agree go on to this many, which agree by chance once in 128 times.
inline constexpr uint32_t kRoundsToTell = 8;

// Each side goes first in turn, so that a drift in the device's speed favours neither.
inline std::array<uint32_t, 2> turnsOf(uint32_t round) { return {round % 2, 1 - (round % 2)}; }

// One time of each for each round. A change is noise unless all of its interval is beyond the margin.
inline TimeSaved judgePairs(const std::vector<double>& originals, const std::vector<double>& changed,
                            double margin = 0) {
  std::vector<double> savings(originals.size());
  std::ranges::transform(originals, changed, savings.begin(), std::minus());
  const Spread saved = spreadOf(savings);
  const Spread original = spreadOf(originals);
  TimeSaved time{.ns = saved.median, .lowNs = saved.low, .highNs = saved.high, .originalNs = original.median};
  if (savings.size() >= kRoundsToTell && std::abs(saved.median) > (original.high - original.low) / 2) {
    if (saved.low > margin) time.verdict = TimeSaved::Verdict::Saved;
    if (saved.high < -margin) time.verdict = TimeSaved::Verdict::Slower;
  }
  return time;
}

// `timeOf` runs the trace once, changed or not. There may be fewer rounds than asked for, once they disagree.
inline TimeSaved timeInPairs(uint32_t rounds, const std::function<double(bool changed)>& timeOf) {
  constexpr uint32_t kLeastRounds = 3;
  std::array<std::vector<double>, 2> ns;
  TimeSaved time;
  for (uint32_t round = 0; round < std::max(rounds, kRoundsToTell); ++round) {
    for (const uint32_t which : turnsOf(round)) ns[which].push_back(timeOf(which != 0));
    time = judgePairs(ns[0], ns[1]);
    if (round + 1 >= std::min(rounds, kLeastRounds) && time.lowNs <= 0 && time.highNs >= 0) break;
  }
  return time;
}

}  // namespace vkscope::engine
