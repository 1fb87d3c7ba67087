// What the overlay of a draw asks of a worker, and what it gets back.
#pragma once

#include <vector>

#include "replay/engine/packing.h"
#include "replay/model/tree.h"

namespace vkscope::engine {

enum class OverlayKind : uint8_t { Touched, Wireframe, DepthTest, StencilTest };

struct OverlayMask {
  static constexpr uint8_t kCovered = 1;  // A fragment of the draw reached the pixel, and was not discarded.
  static constexpr uint8_t kPassed = 2;   // One also passed the overlay's tests.

  std::string unavailable;  // Why there is no mask, as a sentence.
  uint32_t width = 0;
  uint32_t height = 0;
  Bytes pixels;  // In rows from the top.
  std::vector<std::string> notes;

  VKSCOPE_FIELDS(unavailable, width, height, pixels, notes)
};

struct OverlayTask {
  static constexpr const char* kName = "overlay";
  using Result = OverlayMask;

  model::NodeIndex draw = model::kRoot;
  OverlayKind kind = OverlayKind::Touched;
  uint32_t layer = 0;              // Of the framebuffer; with multiview, the view.
  std::optional<uint32_t> sample;  // With none, a pixel has what any of its samples has.

  bool operator==(const OverlayTask&) const = default;
};

}  // namespace vkscope::engine
