// Tries an insight's fix in a replay.
#pragma once

#include "plugins/insights/folding.h"
#include "protocol/parts/summary.h"

namespace vkscope::plugins::insights {

struct Trial {
  std::optional<protocol::InsightProof> proof;  // Absent when the replay could not tell,
  std::string whyUnproved;                      // for this reason.
  bool failed = false;                          // The device or the worker did, so another try may tell.
  bool askedForTime = false;

  protocol::InsightStatus status() const {
    if (!proof) return protocol::InsightStatus::Advice;
    return proof->identical ? protocol::InsightStatus::Proved : protocol::InsightStatus::Withdrawn;
  }
};

// Fails as a replay does.
Trial tryFix(const Insight& insight, Device& device, bool measure);

}  // namespace vkscope::plugins::insights
