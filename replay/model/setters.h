// The commands that make up the state in which a command runs.
#pragma once

#include "replay/model/steps.h"

namespace vkscope::model {

// A bind, a push or dynamic state.
bool setsState(api::CallId call);

// The binds, pushes and dynamic state of the batch that come before the node, in order, less those that a later one
// has wholly replaced. Running them gives a command buffer the node's state. An open conditional scope is among them.
std::vector<NodeIndex> settersBefore(const Tree& tree, const Step& batch, NodeIndex node);

// Gives `settersBefore` for one node after another. Where they rise, it reads each command once.
class SetterCursor {
 public:
  // The tree, and what is left out, must be the same each time.
  std::vector<NodeIndex> before(const Tree& tree, const Step& batch, NodeIndex node,
                                const std::function<bool(NodeIndex)>& isLeftOut = {});

 private:
  NodeIndex node_ = kRoot;
  std::vector<NodeIndex> setters_;  // Before that node.
};

}  // namespace vkscope::model
