// Decides which commands are timed alone and which together, so that no render pass is split without bound.
#pragma once

#include "replay/engine/measurements.h"
#include "replay/engine/sections.h"

namespace vkscope::engine {

class CommandGroups {
 public:
  static constexpr size_t kRefinements = 3;

  // The rows must outlive it. Those that cannot be timed are told why.
  CommandGroups(const model::Model& model, std::span<Measurement> rows, uint32_t mostSplits);

  // Those of each pass begin with some that are empty, which tell what a section costs in itself.
  std::vector<Section> sections() const;
  bool canRefine() const;
  // Given a time for each section, divides the costliest groups.
  void refine(std::span<const double> ns);
  // Given each run's time for each section, gives the rows theirs, and says what was taken off.
  std::vector<SplitCost> deliver(const std::vector<std::vector<double>>& runs) const;

 private:
  using Group = std::span<Measurement>;
  struct OfPass {
    model::NodeIndex node = model::kRoot;
    std::vector<Group> groups;
  };

  std::vector<OfPass> passes_;
  size_t allowance_;  // Of further groups in a pass, at the start and in each refinement.
  size_t refinements_ = 0;
};

}  // namespace vkscope::engine
