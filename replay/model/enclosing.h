// Finds the scope of some kind that a node is, or is inside.
#pragma once

#include "replay/model/tree.h"

namespace vkscope::model {

// The nearest; kRoot when there is none.
inline NodeIndex enclosing(const Tree& tree, NodeIndex node, NodeKind kind) {
  while (node != kRoot && tree[node].kind != kind) node = tree[node].parent;
  return node;
}

inline NodeIndex frameAround(const Tree& tree, NodeIndex node) { return enclosing(tree, node, NodeKind::Frame); }

}  // namespace vkscope::model
