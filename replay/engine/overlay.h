// What the overlay of a draw asks of a worker, and what it gets back.
#pragma once

#include <string>
#include <vector>

#include "replay/model/tree.h"

namespace vkscope::engine {

enum class OverlayKind : uint8_t { Touched, Wireframe, DepthTest, StencilTest };

struct OverlayRequest {
  model::NodeIndex draw = model::kRoot;
  OverlayKind kind = OverlayKind::Touched;
  uint32_t layer = 0;  // Of the framebuffer, or the view.
};

// The mask is the plan's last contents: a byte for each sample, as a whole picture for sample 0, then one for sample 1.
struct OverlayResult {
  static constexpr uint8_t kCovered = 1;  // A fragment of the draw reached it.
  static constexpr uint8_t kPassed = 2;   // One passed the test, if the overlay is of a test.

  std::string unavailable;  // Why there is no mask.
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t samples = 1;
  std::vector<std::string> notes;
};

}  // namespace vkscope::engine
