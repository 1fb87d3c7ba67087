// The commands `vkscope nan` and `vkscope bounds`, and their options as the user typed them.
#pragma once

#include "backend/cli/commands.h"
#include "backend/cli/terminal.h"
#include "protocol/parts/shader_faults.h"

namespace vkscope::cli {

struct FaultOptions {
  bool infinities = false;
  std::optional<uint32_t> commands;
};

void printFirstNan(const Terminal& out, const protocol::FirstNan& first, bool infinities);

int firstNan(const Options& options, const FaultOptions& wanted);
int outOfBounds(const Options& options, const FaultOptions& wanted);

}  // namespace vkscope::cli
