// A module as text, by SPIRV-Tools. It is the library replay_disassembly, which the capture layer does not link.
#pragma once

#include "replay/spirv/source_map.h"

namespace vkscope::spirv {

// One file, with a line for each instruction. Embedded source text is left out. It has no text if the code is invalid.
SourceMap disassemble(const Module& module);

}  // namespace vkscope::spirv
