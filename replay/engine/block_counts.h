// Asks how often the blocks of some commands' shaders run, and gives the counts.
#pragma once

#include <string>
#include <vector>

#include "replay/model/tree.h"

namespace vkscope::engine {

// Draws or dispatches of one pass that run the same shaders, and are counted together. No two tallies of a plan have
// both the pass and the shaders in common.
struct Tally {
  std::vector<api::Id> objects;  // The pipeline, or the shader objects.
  std::vector<model::NodeIndex> actions;
};

struct StageCounts {
  // For each block of spirv::ControlFlow: the invocations that ran it. Empty when the stage could not be counted.
  std::vector<uint64_t> executions;
  // The same, with the invocations of their subgroups that waited meanwhile. Empty when the device cannot tell.
  std::vector<uint64_t> lanes;
  std::string unavailable;  // Why either is empty, to come after "because".
  bool lateTests = false;   // The probe turned early depth and stencil tests off, so hidden fragments count.
};

// In the order of model::stagesOf.
using TallyCounts = std::vector<StageCounts>;

}  // namespace vkscope::engine
