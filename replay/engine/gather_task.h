// Asks for parts of several buffers, as one command finds them.
#pragma once

#include "replay/engine/packing.h"
#include "replay/model/tree.h"
#include "replay/state/ranges.h"

namespace vkscope::engine {

struct GatherTask {
  static constexpr const char* kName = "gather";
  using Result = Bytes;  // The parts, one after another.

  struct Part {
    api::Id buffer = 0;
    state::Range bytes{};  // Inside it.
  };

  model::NodeIndex at = model::kRoot;
  std::vector<Part> parts;
  VKSCOPE_FIELDS(at, parts)
};

}  // namespace vkscope::engine
