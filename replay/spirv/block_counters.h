// Chooses the few blocks that must be counted, and works out the counts of all the others from theirs.
#pragma once

#include "replay/spirv/control_flow.h"

namespace vkscope::spirv {

// A block that needs no counter runs as often as some others together, and that holds for subgroups as well as for
// invocations, where those that part at a header meet again at its merge.
class BlockCounters {
 public:
  // Of all that these functions can reach.
  BlockCounters(const ControlFlow& flow, const std::vector<size_t>& entries);

  // The blocks that have a counter, in the counters' order.
  const std::vector<size_t>& counted() const { return counted_; }
  // From a count for each of those, one for every block.
  std::vector<uint64_t> expand(std::span<const uint64_t> counts) const;

 private:
  std::vector<std::vector<size_t>> terms_;  // By block. Empty for one that is counted, or never runs.
  std::vector<size_t> order_;               // Each block after its terms.
  std::vector<size_t> counted_;
};

}  // namespace vkscope::spirv
