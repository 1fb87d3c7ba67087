// The command `vkscope profile`, and its options as the user typed them.
#pragma once

#include "backend/cli/commands.h"

namespace vkscope::cli {

struct ProfileOptions {
  std::optional<std::string> mode;
  bool afresh = false;
  std::optional<std::string> pass;
  bool noLines = false;
  bool counters = false;
  bool commands = false;
  std::optional<std::string> set;
  std::optional<std::string> sort;
  std::optional<uint32_t> limit;
  bool all = false;
  std::optional<std::string> csv;
  std::optional<std::string> perfetto;
};

int profile(const Options& options, const ProfileOptions& wanted);

}  // namespace vkscope::cli
