// Makes the last shader before rasterisation count the positions that are NaN or infinite.
#pragma once

#include "replay/spirv/control_flow.h"

namespace vkscope::spirv {

// What the probe writes to. It starts as zeros.
struct PositionCounts {
  uint32_t nan = 0;
  uint32_t infinite = 0;
  // The complement of the lowest among them: of a vertex index, a mesh's vertex, or else the input primitive.
  uint32_t notFirst = 0;
};

// The entry point is a function of the module's ControlFlow. A shader with no position is left as it is.
void probePositions(Module& module, size_t entryFunction, uint64_t counts);

}  // namespace vkscope::spirv
