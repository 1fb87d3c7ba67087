// The command tree: frames, submits, command buffers, debug groups and passes, down to every API call.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "replay/api/record.h"

namespace vkscope::model {

using NodeIndex = uint32_t;
inline constexpr NodeIndex kRoot = 0;

enum class NodeKind : uint8_t { Root, Frame, Submit, CommandBuffer, Group, Pass, Draw, Dispatch, Transfer, Call };
enum class PassKind : uint8_t { None, Render, Compute, Transfer };

// "frame", "commandBuffer": the protocol's word.
std::string_view nameOf(NodeKind kind);

// Nodes are numbered in execution order, parents first, so a node's descendants are the indices from it to `end`.
struct Node {
  NodeKind kind = NodeKind::Root;
  PassKind pass = PassKind::None;
  // A scope that outlasts its parent (a label that spans command buffers) goes on in a later node, marked so.
  bool continued = false;
  bool secondary = false;  // Of a command buffer.
  NodeIndex parent = kRoot;
  NodeIndex end = 0;
  NodeIndex continuation = kRoot;  // The scope's next part; kRoot when there is none.
  uint32_t number = 0;             // The program's count for frames and submits, else the place among like siblings.
  api::Record call;                // A leaf's call, or the one that opened a submit, a command buffer or a group.

  bool isLeaf() const { return kind >= NodeKind::Draw; }
};

// Immutable once built, and safe to read from several threads.
class Tree {
 public:
  NodeIndex size() const { return static_cast<NodeIndex>(nodes_.size()); }
  const Node& operator[](NodeIndex index) const { return nodes_[index]; }

  std::vector<NodeIndex> children(NodeIndex index) const;
  // "frame20/submit41/cb1/group2/pass1/draw3". The root's is empty.
  std::string path(NodeIndex index) const;
  // A scope's name, or a call's name with its main arguments.
  std::string label(NodeIndex index) const;
  // Fails with InvalidParams, saying which part of the path is wrong and what is there.
  NodeIndex find(std::string_view path) const;
  // The last node inside the scope, over all its parts; a leaf itself.
  NodeIndex lastOf(NodeIndex index) const;
  // The render pass that the node is or is inside; kRoot when there is none.
  NodeIndex renderPassAround(NodeIndex index) const;
  // The subpass of that pass, from 0, just after the node.
  uint32_t subpassAt(NodeIndex index) const;

 private:
  friend class TreeBuilder;

  std::string segment(NodeIndex index) const;

  std::vector<Node> nodes_;
  std::unordered_map<NodeIndex, std::string> labels_;
  std::function<std::string(api::Id)> nameOf_;
};

}  // namespace vkscope::model
