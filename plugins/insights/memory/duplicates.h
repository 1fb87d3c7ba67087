// Read-only resources that hold what another does, by the hashes in the trace.
#pragma once

#include "plugins/insights/memory/holdings.h"

namespace vkscope::plugins::insights {

struct Duplicates {
  explicit Duplicates(const Analysis& analysis);

  // For each copy, the resource that could stand in for it. That one is no copy itself.
  std::map<Id, const model::Lifetime*> originals;
};

}  // namespace vkscope::plugins::insights
