// What the minification probe finds: how many of the samples of a texture cover many of its texels.
#pragma once

#include "replay/model/tree.h"

namespace vkscope::engine {

struct Minification {
  api::Id image = 0;
  uint64_t samples = 0;   // By fragment shaders, at an implicit level of detail.
  uint64_t minified = 0;  // Of those, by `spirv::kMinifiedRatio` or more.
  // With the most of those. Where draws cannot be told apart, the first of them.
  model::NodeIndex draw = model::kRoot;
  bool complete = true;  // False when a draw may sample it in a way that is not counted.
};

}  // namespace vkscope::engine
