// Finds the descriptors whose contents every invocation of a shader reads.
#pragma once

#include <set>

#include "replay/spirv/control_flow.h"

namespace vkscope::spirv {

// By set and binding. It may list too little: nothing under a branch, in a loop or after an early return, and nothing
// that is passed to a function. To ask for a size is no read.
std::set<std::pair<uint32_t, uint32_t>> surelyRead(const Module& module, const ControlFlow& flow, size_t entryFunction);

}  // namespace vkscope::spirv
