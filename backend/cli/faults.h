// The reports of `vkscope nan` and `vkscope bounds`, which other commands print too.
#pragma once

#include "backend/cli/terminal.h"
#include "protocol/parts/shader_faults.h"

namespace vkscope::cli {

void printFirstNan(const Terminal& out, const protocol::FirstNan& first, bool infinities);
void printBoundsFaults(const Terminal& out, const protocol::BoundsFaults& faults);

}  // namespace vkscope::cli
