// Asks whether fixes leave a trace's outputs as they are, and what time they save.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replay/engine/edits.h"

namespace vkscope::engine {

struct Fix {
  std::vector<Edit> edits;
  bool timed = true;  // One that only poisons is never timed.
};

struct ProofRequest {
  std::vector<Fix> fixes;  // Each is tried alone.
  uint32_t rounds = 5;     // Timed runs of each fix that holds, with as many of the original between them.
};

// Of the device's time for the whole trace.
struct TimeSaved {
  enum class Verdict : uint8_t { WithinNoise, Saved, Slower };

  Verdict verdict = Verdict::WithinNoise;
  double ns = 0;  // The median of the original's time less the fix's, and its spread.
  double lowNs = 0;
  double highNs = 0;
  double originalNs = 0;
};

struct Proof {
  enum class Verdict : uint8_t {
    Identical,
    Differs,
    Inconclusive,  // Nothing was compared, or what the fix could change differs between unedited replays too.
    CannotApply,
  };

  Verdict verdict = Verdict::Inconclusive;
  // Unless identical, a clause with no full stop: "swapchain image differs when it is presented: 12 of 4096 bytes...".
  std::string reason;
  // Of a difference: the output, and the node before which it was compared; kRoot at the end of the trace.
  api::Id resource = 0;
  model::NodeIndex node = model::kRoot;
  uint64_t outputsCompared = 0;
  uint64_t bytesCompared = 0;
  std::optional<TimeSaved> time;  // Only when identical and timed, on a device with timestamps.
};

}  // namespace vkscope::engine
