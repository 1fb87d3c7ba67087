// Shaders for a draw that is run again, which must leave memory as it is.
#pragma once

#include <array>
#include <set>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

// The ids that point into buffers or images.
std::set<uint32_t> pointersToMemory(const Module& module);

// Takes out every write to a buffer or an image. An atomic gives what is there, and leaves it.
void removeStores(Module& module);

// Lets the shader's discards count before the tests and queries do.
void removeEarlyTests(Module& module);

// Its entry point, "main", writes that colour to location 0.
Module plainFragmentShader(const std::array<float, 4>& color);

}  // namespace vkscope::spirv
