// Reads a range of a buffer as a tensor, from a shape and strides as users write them.
#pragma once

#include "plugins/inspector/buffers/grid.h"
#include "protocol/parts/buffers.h"

namespace vkscope::plugins::buffers {

// Fails with InvalidParams for a tensor that does not fit the range, and for an axis or index that it lacks.
Grid gridOfTensor(state::Range range, const protocol::BufferView& view);

}  // namespace vkscope::plugins::buffers
