// How much of one draw is left after each stage of the pipeline, as the device's queries count it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "replay/model/tree.h"

namespace vkscope::engine {

struct FunnelRequest {
  model::NodeIndex draw = model::kRoot;
};

struct FunnelResult {
  std::string obstacle;  // Why nothing could be counted, as a sentence.
  bool precise = true;   // Otherwise a count of samples only tells none from some.

  // These need pipeline statistics, and a draw with no mesh shader.
  std::optional<uint64_t> vertices;
  std::optional<uint64_t> assembled;  // Primitives.
  std::optional<uint64_t> toClipping;
  std::optional<uint64_t> fromClipping;

  // Samples. Each is counted with the stages up to its own as the program has them, and the later ones off.
  std::optional<uint64_t> withDepthClamp;  // As `rasterised`, but with no near or far plane.
  uint64_t rasterised = 0;
  uint64_t afterCulling = 0;
  uint64_t afterScissor = 0;
  uint64_t afterSampleMask = 0;
  uint64_t afterShader = 0;
  uint64_t afterDepthBounds = 0;
  uint64_t afterStencil = 0;
  uint64_t afterDepth = 0;
};

}  // namespace vkscope::engine
