// The command `vkscope check`, and its options as the user typed them.
#pragma once

#include "backend/cli/commands.h"

namespace vkscope::cli {

struct CheckOptions {
  std::optional<std::string> failOn;
  bool prove = false;
  bool noTiming = false;
  std::optional<std::string> config;
  bool noConfig = false;
  std::optional<std::string> baseline;
  bool noBaseline = false;
  std::optional<std::string> writeBaseline;
  bool all = false;
  std::optional<std::string> format;
  std::optional<std::string> output;
  std::optional<std::string> root;
};

int check(const Options& options, const CheckOptions& wanted);

}  // namespace vkscope::cli
