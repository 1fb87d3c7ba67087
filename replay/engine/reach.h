// The least of a trace that a probe must run to see some of its commands do what they did.
#pragma once

#include "replay/engine/replayer.h"

namespace vkscope::engine {

// By node: whether it is one of these, or inside any part of one.
std::vector<bool> nodesIn(const model::Tree& tree, std::span<const model::NodeIndex> nodes);

// It stops after the last pass that is, holds or is inside one of the nodes, and skips every pass that those cannot
// depend on. The caller adds its probe. Only what those passes write can be read back afterwards.
Replayer::Run runReaching(const model::Model& model, const model::AccessTable& table,
                          std::span<const model::NodeIndex> nodes);

}  // namespace vkscope::engine
