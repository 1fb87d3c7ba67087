// Asks for parts of a buffer, so that the cost does not depend on the buffer's size.
#pragma once

#include <optional>
#include <string>

#include "replay/base/bytes.h"
#include "replay/model/tree.h"

namespace vkscope::engine {

struct BufferPart {
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct BufferReadResult {
  Bytes bytes;  // The parts, one after another.
  std::vector<std::string> warnings;
  uint64_t passesRun = 0;
};

struct BufferReadRequest {
  api::Id buffer = 0;
  std::optional<model::NodeIndex> at;  // Just after this node. With none, after the buffer's last write.
  std::vector<BufferPart> parts;
};

}  // namespace vkscope::engine
