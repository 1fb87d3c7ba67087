// The command `vkscope why`, and its options as the user typed them.
#pragma once

#include "backend/cli/commands.h"
#include "protocol/parts/shader_origin.h"

namespace vkscope::cli {

struct WhyOptions {
  protocol::ValuePlace place;  // Without its pixel or offset.
  std::string position;
  std::optional<uint32_t> depth;
  bool before = false;
  bool all = false;
};

int why(const Options& options, const WhyOptions& wanted);

}  // namespace vkscope::cli
