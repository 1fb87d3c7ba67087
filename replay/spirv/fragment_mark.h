// Makes a fragment shader mark where it runs to its end, in a colour attachment that the program does not have.
#pragma once

#include "replay/spirv/module.h"

namespace vkscope::spirv {

// The first location past all of the fragment entry points' outputs.
uint32_t firstFreeOutput(const Module& module);

// Each fragment entry point also writes four ones to that location. Its own outputs stay, so alpha to coverage does what
// it did. A module with no such entry point is left alone.
void markFragments(Module& module, uint32_t location);

}  // namespace vkscope::spirv
