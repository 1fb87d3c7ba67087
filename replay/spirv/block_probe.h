// Makes a shader count how often its blocks run, and how many lanes are there each time.
#pragma once

#include "replay/spirv/block_counters.h"

namespace vkscope::spirv {

// The log starts as zeros.
struct BlockLog {
  // One for each of BlockCounters::counted.
  struct Counter {
    uint64_t executions;
    // For each time that a subgroup ran the block, the invocations that the subgroup began with.
    uint64_t lanes;
  };
  struct Entry {
    size_t function = 0;
    uint64_t counters = 0;  // Their address.
  };
  // An instruction can name only so many variables.
  static constexpr size_t kMostCounters = 60'000;

  std::vector<Entry> entries;  // Each function once.
  bool subgroups = false;      // Without them, `lanes` stays zero.
};

// Each invocation counts in variables of its own, and adds them to the log as it ends: with subgroups, by one atomic
// for them all. Helper invocations do not count. The flow is that of the module, with the same functions.
void probeBlocks(Module& module, const ControlFlow& flow, const BlockCounters& counters, const BlockLog& log);

}  // namespace vkscope::spirv
