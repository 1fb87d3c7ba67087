// What the position probe finds: the draws that give the rasteriser a position that is NaN or infinite.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "replay/model/tree.h"

namespace vkscope::engine {

struct NonFinitePositions {
  model::NodeIndex draw = model::kRoot;
  uint32_t stage = 0;  // The VkShaderStageFlagBits of the last stage before rasterisation.
  // Of positions. A device may shade one vertex several times. One that is both counts as NaN.
  uint64_t nan = 0;
  uint64_t infinite = 0;
  // The lowest among them: a vertex stage's vertex index, a mesh stage's index in its workgroup, else the primitive.
  uint32_t first = 0;
  // Of the draws that share the counts, from `draw` on. More than one only where they cannot be told apart.
  uint32_t draws = 1;
};

struct PositionsResult {
  std::vector<NonFinitePositions> draws;  // In execution order.
  uint64_t drawsProbed = 0;
  std::vector<std::string> notes;  // Which draws are left out, and why.
};

}  // namespace vkscope::engine
