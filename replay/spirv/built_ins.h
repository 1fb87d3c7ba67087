// Lets a probe read a built-in input, whether or not the shader does.
#pragma once

#include "replay/spirv/emitter.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {

// The variables that the entry points of this function list.
Words interfaceOf(const Module& module, uint32_t entry);

// Gives its value and its type: `type`, unless the shader declares it with another. An entry point may list a built-in
// only once, so a probe asks once for each. `original` is the module as it was before the probe, with its `types`.
std::pair<uint32_t, uint32_t> loadBuiltIn(Emitter& out, const Module& original, const Types& types, uint32_t entry,
                                          SpvBuiltIn which, uint32_t type);

}  // namespace vkscope::spirv
