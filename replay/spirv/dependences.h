// The graph of which numbers of one run were made from which.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace vkscope::spirv {

// How a value depends on another, from the most direct.
enum class Influence : uint8_t {
  Value,
  Address,  // It chose an element or a texel.
  Branch,   // It chose the way that computed the value.
  Skipped,  // It chose against a way that might have changed the value.
  None,
};

class Dependences {
 public:
  using Node = uint32_t;  // Zero depends on nothing.

  size_t size() const { return nodes_.size(); }
  Node source() { return add({}); }
  Node join(Node a, Node b) { return !a || a == b ? b : !b ? a : add({a, b}); }
  Node through(Influence how, Node node) { return node ? add({node, 0, how}) : 0; }

  // For each node: a path is as indirect as its least direct link, and the most direct path counts.
  std::vector<Influence> influencesOn(Node last) const {
    std::vector<Influence> found(nodes_.size(), Influence::None);
    found[last] = Influence::Value;
    for (Node node = last; node > 0; --node) {
      const Links& links = nodes_[node];
      for (const Node from : {links.a, links.b}) found[from] = std::min(found[from], std::max(found[node], links.how));
    }
    return found;
  }

 private:
  struct Links {
    Node a = 0;
    Node b = 0;
    Influence how = Influence::Value;
  };

  Node add(Links links) {
    nodes_.push_back(links);
    return static_cast<Node>(nodes_.size() - 1);
  }

  std::vector<Links> nodes_ = std::vector<Links>(1);
};

}  // namespace vkscope::spirv
