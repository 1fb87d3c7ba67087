// The tasks that count how much of one draw is left after each stage of the pipeline, and after later work.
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

// Counts the pixels of an attachment, over all layers, that would be otherwise just after a command had the draw been
// left out. Where the pass begins with undefined contents, that is: otherwise for some contents.
struct DrawShareTask {
  static constexpr const char* kName = "drawShare";
  using Result = uint64_t;

  model::NodeIndex draw = model::kRoot;
  uint32_t attachment = 0;                // A place in state::RenderPass::attachments of the draw's pass.
  model::NodeIndex after = model::kRoot;  // The draw itself, or a later command.
};

}  // namespace vkscope::engine
