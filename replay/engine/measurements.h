// What a plan asks to have timed and counted, and the figures that it gets.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "replay/model/tree.h"

namespace vkscope::engine {

// All but the last are in the order of VkQueryPipelineStatisticFlagBits.
enum class Counter : uint8_t {
  Vertices,
  Primitives,
  VertexInvocations,
  GeometryInvocations,
  GeometryPrimitives,
  ClippingIn,
  ClippingOut,
  FragmentInvocations,
  TessellationControlPatches,
  TessellationEvaluationInvocations,
  ComputeInvocations,
  TaskInvocations,
  MeshInvocations,
  SamplesPassed,
};
inline constexpr size_t kCounterCount = static_cast<size_t>(Counter::SamplesPassed) + 1;

struct MeasureRequest {
  // With none, every pass is measured. Else the draws, dispatches and transfers that these nodes are or hold.
  std::vector<model::NodeIndex> commandsOf;
  uint32_t samples = 5;  // Timed runs, after one to warm up. Zero gives only counters.
  bool counters = true;
  bool overlapped = true;  // Of passes only.
  // The most times that one render pass is split. With more commands than that, the cheapest share a time.
  uint32_t mostSplits = 256;
};

// Of one pass or one command.
struct Measurement {
  model::NodeIndex node = model::kRoot;
  api::Id queue = 0;  // That the program submitted it to.
  // One for each timed run, with all else kept from running beside it. Empty when it could not be timed.
  std::vector<double> isolatedNs;
  // From its start to its end with only the program's own barriers. Empty unless the device's timestamps allow it.
  std::vector<double> overlappedNs;
  // On a timeline that has the batches end to end, from zero. The isolated one has the medians end to end.
  double isolatedStartNs = 0;
  double overlappedStartNs = 0;
  // Above one, it was timed together with its neighbours, and has an equal share of their time: an estimate.
  uint32_t timedAmong = 1;
  bool translated = false;  // Its shaders translate device addresses, which makes them slower than the program's.
  std::array<std::optional<uint64_t>, kCounterCount> counters;
  // Sentences, for what this one lacks although the device has it.
  std::string whyNoTime;
  std::string whyNoCounters;

  const std::optional<uint64_t>& operator[](Counter counter) const { return counters[static_cast<size_t>(counter)]; }
};

// What ending a render pass and beginning it again costs. It has been taken off the times of that pass's commands.
struct SplitCost {
  model::NodeIndex pass = model::kRoot;
  double ns = 0;
};

struct Measurements {
  std::vector<Measurement> rows;  // In execution order.
  // With passes: the device's time for all the batches with nothing put inside them, once for each such run.
  std::vector<double> wholeNs;
  std::vector<SplitCost> splitCosts;
  uint32_t replays = 0;
  // Sentences. Each is empty when the figures are there, or were not asked for.
  std::string whyNoTimes;
  std::string whyNoOverlap;
  std::string whyNoStatistics;
  std::string whyNoSamplesPassed;
};

struct Spread {
  double median = 0;
  double low = 0;
  double high = 0;
};

// The interval lies between two of the samples, and assumes nothing of how they are distributed. From six samples up
// it holds the true median at least 95 times in 100. With fewer it is their range: 94 in 100 for five.
inline Spread spreadOf(std::vector<double> samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  const size_t count = samples.size();
  size_t leftOut = 0;
  // The chance that no more than so many samples fall below the median is binomial.
  double term = std::pow(0.5, static_cast<double>(count));
  double tail = term;
  for (size_t below = 1; below < count / 2; ++below) {
    term *= static_cast<double>(count - below + 1) / static_cast<double>(below);
    tail += term;
    if (tail <= 0.025) leftOut = below;
  }
  return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[leftOut], samples[count - 1 - leftOut]};
}

}  // namespace vkscope::engine
