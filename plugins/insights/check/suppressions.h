// Matches a configuration's suppressions with findings, and tells which of them have no effect.
#pragma once

#include <set>

#include "plugins/insights/check/config.h"
#include "replay/model/tree.h"

namespace vkscope::plugins::check {

// The configuration and the tree must outlive it.
class Suppressor {
 public:
  Suppressor(const Config& config, const model::Tree& tree) : config_(config), tree_(tree) {}

  // When true, `reasonFor` must be given insights with all their places.
  bool needsPlaces() const;
  // A folded finding is suppressed only when each of its places is.
  std::optional<std::string> reasonFor(const protocol::Insight& insight);
  // After the last finding. Nothing is said of a suppression whose rule did not run.
  std::vector<std::string> warnings(const std::set<std::string>& rulesNotRun) const;

 private:
  bool matches(const Suppression& suppression, const protocol::InsightPlace& place) const;

  const Config& config_;
  const model::Tree& tree_;
  std::set<const Suppression*> effective_;
  std::map<const Suppression*, std::string> partial_;  // What it matches only in part.
};

}  // namespace vkscope::plugins::check
