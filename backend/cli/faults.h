// The report of `vkscope nan`, which other commands print too.
#pragma once

#include "backend/cli/terminal.h"
#include "protocol/parts/shader_faults.h"

namespace vkscope::cli {

void printFirstNan(const Terminal& out, const protocol::FirstNan& first, bool infinities);

}  // namespace vkscope::cli
