// The little of each draw's state that says whether it replaces what is under it.
#pragma once

#include "plugins/insights/rule.h"

namespace vkscope::plugins::insights {

// What a trace does not tell counts as on.
struct DrawState {
  Id shader = 0;            // The pipeline, or the fragment shader object.
  uint32_t blended = ~0U;   // A bit for each colour attachment.
  bool testsDepth = true;   // With any op but ALWAYS.
  bool writesDepth = true;  // Never without the test being on.
  bool testsStencil = true;

  bool operator==(const DrawState&) const = default;
};

class DrawStates {
 public:
  explicit DrawStates(const Analysis& analysis);

  DrawState at(NodeIndex draw) const;

 private:
  std::vector<std::pair<NodeIndex, DrawState>> changes_;
};

}  // namespace vkscope::plugins::insights
