// Folds a rule's repeated findings into insights, each with a fingerprint.
#pragma once

#include "plugins/insights/rule.h"

namespace vkscope::plugins::insights {

struct Insight {
  const Rule* rule = nullptr;
  std::string id;               // Made of names and shapes, never of ids or paths, so another capture gives the same.
  std::vector<Finding> places;  // In execution order, and never empty.
  Severity severity{};
  uint64_t count = 0;
  uint64_t savedBytes = 0;
  bool estimated = false;
  bool assumesRepeat = false;
  bool candidate = false;
  size_t fixedPlaces = 0;  // Those that have a fix.
};

// In the order of their first places.
std::vector<Insight> foldFindings(const Model& model, const Rule& rule, std::vector<Finding> findings);

}  // namespace vkscope::plugins::insights
