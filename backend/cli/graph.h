// `vkscope graph`: prints the dependency graph as a list, or writes it to a file.
#pragma once

#include "backend/cli/commands.h"

namespace vkscope::cli {

struct GraphOptions {
  std::optional<std::string> output;
  std::optional<std::string> mode;
  std::optional<std::string> filter;
  std::optional<std::string> leadingTo;
  std::optional<std::string> followingFrom;
  std::vector<std::string> open;
  std::vector<std::string> pinned;
  bool unfold = false;
  bool fold = false;
  bool noProbe = false;
};

int graph(const Options& options, const GraphOptions& wanted);

}  // namespace vkscope::cli
