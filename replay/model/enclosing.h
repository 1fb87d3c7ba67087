// Finds the scope of some kind that a node is, or is inside, and what follows from that.
#pragma once

#include "replay/model/tree.h"

namespace vkscope::model {

// The nearest; kRoot when there is none.
inline NodeIndex enclosing(const Tree& tree, NodeIndex node, NodeKind kind) {
  while (node != kRoot && tree[node].kind != kind) node = tree[node].parent;
  return node;
}

inline NodeIndex frameAround(const Tree& tree, NodeIndex node) { return enclosing(tree, node, NodeKind::Frame); }

// Zero outside any submit.
inline api::Id queueOf(const Tree& tree, NodeIndex node) {
  const NodeIndex submit = enclosing(tree, node, NodeKind::Submit);
  return submit == kRoot ? 0 : api::firstHandleOf(tree[submit].call);
}

// Nothing that was bound or set before it holds after it.
inline bool beginsPrimary(const Node& node) {
  return node.kind == NodeKind::CommandBuffer && !node.secondary && !node.continued;
}

}  // namespace vkscope::model
