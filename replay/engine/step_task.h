// Asks for the whole run of the invocations of one shader that have a chosen identity.
#pragma once

#include "replay/engine/packing.h"
#include "replay/model/tree.h"
#include "replay/spirv/step_probe.h"
#include "replay/spirv/store_watch.h"

namespace vkscope::engine {

struct StepRuns {
  struct Run {
    spirv::Identity identity{};
    bool cutShort = false;
    spirv::Words words;
    bool varies = false;  // It is cut short because it ran otherwise in the replay that was to log more of it.

    VKSCOPE_FIELDS(identity, cutShort, words, varies)
  };

  std::vector<Run> runs;  // In the order in which they began.
  uint32_t leftOut = 0;
  bool primitives = false;  // Fragments know theirs.
  // With no runs: the first two parts of an invocation that there is, and one more than the greatest of each part.
  // Those are zeros if the shader never ran.
  std::array<uint32_t, 2> first{};
  std::array<uint32_t, 3> ends{};

  VKSCOPE_FIELDS(runs, leftOut, primitives, first, ends)
};

struct StepTask {
  static constexpr const char* kName = "steps";
  static constexpr uint32_t kMostLogs = 16;
  using Result = StepRuns;

  model::NodeIndex action = model::kRoot;
  api::Id owner = 0;   // The pipeline or the shader object.
  uint32_t stage = 0;  // Its place among the owner's.
  spirv::Identity wanted{};
  spirv::Identity cared{};
  bool findsFirst = false;  // The first part, or in a grid the first two, are those of the first invocation.
  spirv::StepSites::Purpose purpose = spirv::StepSites::Purpose::Steps;
  spirv::WatchedPlace watched;  // If it has a kind, the runs are those that write to it, and have no words.
  uint32_t logs = 1;            // How often the log may fill. The runs share it.

  auto operator<=>(const StepTask&) const = default;
};

// Runs the action with and without the probe, and compares all that its pass has written by then.
struct ProbeCheckTask {
  struct Result {
    struct Output {
      api::Id resource = 0;
      uint64_t bytes = 0;
      uint64_t changed = 0;
      uint64_t unstable = 0;        // They differ between two runs without the probe, and are not compared.
      uint64_t changedIfExact = 0;  // With no contraction in either run, and no primitive id in the probe.
    };

    std::vector<Output> outputs;
    uint32_t runs = 0;
    // With the probe in both of its forms, whichever the device ran.
    spirv::Words direct;
    spirv::Words staged;

    VKSCOPE_FIELDS(outputs, runs, direct, staged)
  };
  static constexpr const char* kName = "probeCheck";

  StepTask steps;
};

}  // namespace vkscope::engine
