// The facts about a whole trace that need more than a count: its picture and its memory.
#pragma once

#include <optional>

#include "replay/model/lookup.h"

namespace vkscope::model {

// The last image that the program presented, else the last that it wrote, as the program itself produced it.
struct Preview {
  const Resource* resource = nullptr;
  TexelLayout layout;
  bool presented = false;
  trace::Hash content;  // For Model::reader().content().
};
std::optional<Preview> findPreview(const Model& model);

struct MemoryTotal {
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// Over every resource that existed at some time in the trace. Bytes that resources share count once in each total.
struct MemoryTotals {
  MemoryTotal buffers;
  MemoryTotal textures;
  MemoryTotal attachments;
  MemoryTotal all;
  MemoryTotal unused;  // Resources that the captured work never reaches.
};
MemoryTotals memoryTotals(const Model& model);

}  // namespace vkscope::model
