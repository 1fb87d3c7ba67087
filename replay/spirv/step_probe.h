// Makes chosen invocations of a shader log every line that they run, and every value that they read and write.
#pragma once

#include <array>

#include "replay/spirv/identity.h"
#include "replay/spirv/step_sites.h"

namespace vkscope::spirv {

// The start of the log. The shader reads the choice from it, so one variant serves any. Each run's words follow, `room`
// apart: its records, or with staging the copies that hold them. Among them are checksums of all that it logged before.
struct StepLog {
  static constexpr uint32_t kMostRuns = 32;
  struct Run {
    Identity identity;
    uint32_t words;  // Nothing more is added once less than StepRecord::kMostWords of the room is left.
    uint32_t begun;  // More than `words` if the driver ended a loop that copies, as lavapipe does after 65,535 rounds.
  };

  // An invocation is logged if it has the wanted value in every bit that is cared for.
  Identity wanted{};
  Identity cared{};
  uint32_t mostRuns = 0;
  uint32_t room = 0;
  uint32_t skipped = 0;  // So many words of each run are left out, and the rest of a record that begins in them.
  uint32_t surveys = 0;  // Every invocation then adds to `first` and `ends`.

  uint32_t count = 0;  // It goes on past `mostRuns`.
  // The complement of the least first part; of a fragment or in a grid, with the second part in the upper half.
  uint32_t first = 0;
  std::array<uint32_t, 3> ends{};  // One more than the greatest of each part.
  std::array<Run, kMostRuns> runs{};
};

struct StepProbe {
  uint64_t log = 0;  // Its address.
  SpvExecutionModel model{};
  bool primitives = false;  // Of a fragment. It needs the feature geometryShader.
  bool multisampled = false;
  bool staged = false;  // See StepStaging.
};

// Forbids a loop to be unrolled, since each round would have its own copy of a probe.
Instruction notUnrolled(Instruction instruction);

// The sites must be those of this module.
void probeSteps(Module& module, const StepSites& sites, const StepProbe& probe);

}  // namespace vkscope::spirv
