// What a render pass's attachment operations move, from its render area and formats alone.
#pragma once

#include "replay/model/model.h"

namespace vkscope::plugins {

struct AttachmentTraffic {
  uint64_t samples = 0;  // In the render area, over its layers or views.
  // As a tile-based GPU would move them, with no compression.
  uint64_t loadedBytes = 0;
  uint64_t storedBytes = 0;
};

// All zero for a pass that does not render.
AttachmentTraffic trafficOf(const model::Model& model, model::NodeIndex pass);

}  // namespace vkscope::plugins
