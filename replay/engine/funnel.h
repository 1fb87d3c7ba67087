// The task that counts how much of one draw is left after each stage of the pipeline.
#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>

#include "replay/model/tree.h"

namespace vkscope::engine {

struct Funnel {
  bool precise = true;  // Otherwise a count of samples only tells none from some.

  // These need pipeline statistics, and a draw with no mesh shader.
  std::optional<uint64_t> vertices;
  std::optional<uint64_t> primitives;  // Those that the last shader before the rasteriser gives it.

  // Samples. Each is counted with the stages up to its own as the program has them, and the later ones off.
  uint64_t rasterised = 0;
  uint64_t afterCulling = 0;
  uint64_t afterScissor = 0;
  uint64_t afterSampleMask = 0;
  uint64_t afterShader = 0;
  uint64_t afterDepthBounds = 0;
  uint64_t afterStencil = 0;
  uint64_t passed = 0;  // Of the draw itself, so with what it does to its own depth and stencil tests.
};

struct FunnelTask {
  static constexpr const char* kName = "funnel";
  using Result = Funnel;

  model::NodeIndex draw = model::kRoot;
  VkRect2D renderArea{};
};

}  // namespace vkscope::engine
