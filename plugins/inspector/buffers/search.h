// Searches a buffer's table for values that pass a test, a bounded piece at a time.
#pragma once

#include "plugins/sdk/context.h"
#include "protocol/parts/buffers.h"

namespace vkscope::plugins::buffers {

protocol::BufferMatches findInBuffer(Context& context, const protocol::FindInBufferParams& params);

}  // namespace vkscope::plugins::buffers
