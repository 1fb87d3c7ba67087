// Turns what a user types into the resource or object that it names, and describes that.
#pragma once

#include "protocol/parts/bindings.h"
#include "replay/model/model.h"

namespace vkscope::plugins::inspector::bound {

struct Named {
  api::Id id = 0;  // A view has been followed to its image or buffer.
  protocol::Inspected description;
};

// By id, by debug name, or by slot at the node. Fails with InvalidParams, listing the candidates.
Named lookUp(const model::Model& model, std::string_view name, std::optional<model::NodeIndex> at);

// Nothing for an object that has no viewer.
std::optional<protocol::Inspected> describe(const model::Model& model, api::Id object);

}  // namespace vkscope::plugins::inspector::bound
