// Tells the buffers whose first contents mean nothing, though the layer stores them like any other's.
#pragma once

#include "replay/model/memory.h"

namespace vkscope::model {

// The trace saw its memory allocated, with no promise about its contents, and the host never looked into that.
bool isInNewMemory(const Model& model, const MemoryAccount& account, const Resource& buffer);

}  // namespace vkscope::model
