// Finds every use of one resource or object in a trace.
#pragma once

#include "protocol/parts/bindings.h"
#include "replay/model/model.h"
#include "replay/model/observed.h"
#include "replay/state/access.h"

namespace vkscope::plugins::inspector::bound {

struct Use {
  model::NodeIndex node = model::kRoot;
  const char* word = "";
  protocol::AccessMode mode = protocol::AccessMode::None;
  std::string detail;
  bool possible = false;
  std::pair<uint32_t, uint32_t> binding{};  // With its set.

  bool operator==(const Use&) const = default;
};

// In execution order. The access table would not do, since it lists a read once for each pass.
std::vector<Use> findUses(const model::Model& model, api::Id object, const model::Observed* observed);

}  // namespace vkscope::plugins::inspector::bound
