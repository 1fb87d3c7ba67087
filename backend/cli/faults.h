// The commands `vkscope nan` and `vkscope bounds`, and their options as the user typed them.
#pragma once

#include "backend/cli/commands.h"

namespace vkscope::cli {

struct FaultOptions {
  bool infinities = false;
  std::optional<uint32_t> commands;
};

int firstNan(const Options& options, const FaultOptions& wanted);
int outOfBounds(const Options& options, const FaultOptions& wanted);

}  // namespace vkscope::cli
