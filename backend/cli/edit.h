// The command `vkscope edit`, and its options as the user typed them.
#pragma once

#include "backend/cli/commands.h"

namespace vkscope::cli {

struct EditOptions {
  std::vector<std::string> files;
  std::optional<std::string> shader;
  std::optional<std::string> node;
  std::optional<std::string> stage;
  std::optional<std::string> language;
  std::optional<std::string> compiler;
  std::optional<std::string> resource;
  std::optional<std::string> at;
  std::optional<std::string> output;
  std::optional<std::string> difference;
  bool noTime = false;
  bool nan = false;
};

int edit(const Options& options, const EditOptions& wanted);

}  // namespace vkscope::cli
