// SPIRV-Tools' assembler and validator. They are in the library replay_disassembly.
#pragma once

#include <string>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

struct Assembled {
  Words code;  // Empty when there is a problem.
  std::string problem;
  uint32_t line = 0;  // Of the problem, from 1.
  uint32_t column = 0;
};

// `version` is the word of a module's header.
Assembled assemble(std::string_view text, uint32_t version);

// What spirv-val says against the code, for Vulkan 1.`minor` with scalar layouts allowed.
std::optional<std::string> whyInvalid(const Words& code, uint32_t minor);

}  // namespace vkscope::spirv
