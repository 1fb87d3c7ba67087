// Asks for parts of a buffer, so that the cost does not depend on the buffer's size.
#pragma once

#include "replay/engine/packing.h"
#include "replay/model/tree.h"
#include "replay/state/ranges.h"

namespace vkscope::engine {

struct BufferReadTask {
  static constexpr const char* kName = "buffer";
  using Result = Bytes;  // The parts, one after another.

  api::Id buffer = 0;
  std::optional<model::NodeIndex> at;  // Just after this node. With none, after the buffer's last write.
  std::vector<state::Range> parts;     // Inside the buffer, and none of them empty.

  VKSCOPE_FIELDS(buffer, at, parts)
};

}  // namespace vkscope::engine
