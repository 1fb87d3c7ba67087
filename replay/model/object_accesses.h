// The accesses to queries and acceleration structures that no command names, and that only data flow needs.
#pragma once

#include <set>

#include "replay/state/access.h"
#include "replay/state/addresses.h"

namespace vkscope::model {

// Follows one batch. A pool's queries are given as its `bytes`, one each. Timestamps are left out, since they do not
// depend on what a pass computes.
class ObjectAccesses {
 public:
  ObjectAccesses(const state::Addresses& addresses, state::AccessSink sink)
      : addresses_(addresses), sink_(std::move(sink)) {}

  // A pass counts towards every query that is open around it.
  void beginPass() const;
  // Before the command's own effects.
  void apply(const api::Record& command);

 private:
  void report(state::Access::Kind kind, api::Id pool, state::Range queries) const;
  void readBottomLevels(const api::Record& command) const;

  const state::Addresses& addresses_;
  state::AccessSink sink_;
  std::set<std::pair<api::Id, uint32_t>> open_;
};

}  // namespace vkscope::model
