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

    VKSCOPE_FIELDS(identity, cutShort, words)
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
  using Result = StepRuns;

  model::NodeIndex action = model::kRoot;
  api::Id owner = 0;   // The pipeline or the shader object.
  uint32_t stage = 0;  // Its place among the owner's.
  spirv::Identity wanted{};
  spirv::Identity cared{};
  bool findsFirst = false;  // The first part, or in a grid the first two, are those of the first invocation.
  spirv::StepSites::Purpose purpose = spirv::StepSites::Purpose::Steps;
  spirv::WatchedPlace watched;  // If it has a kind, the runs are those that write to it, and have no words.

  auto operator<=>(const StepTask&) const = default;
};

}  // namespace vkscope::engine
