// Makes a fragment shader mark where it runs to its end, in a colour attachment that the program does not have.
#pragma once

#include <optional>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

// The first location past all of the fragment entry points' outputs. Where the device has no such attachment, the last
// that it has, if the outputs there are four floats: an OpenGL shader that Zink has translated writes to every one.
std::optional<uint32_t> findMarkLocation(const Module& module, uint32_t attachments);

// Each fragment entry point ends by writing four ones to that location. Its other outputs stay, so alpha to coverage
// does what it did. A module with no such entry point is left alone.
void markFragments(Module& module, uint32_t location);

}  // namespace vkscope::spirv
