// The command `vkscope memory`, and its options as the user typed them.
#pragma once

#include "backend/cli/commands.h"

namespace vkscope::cli {

struct MemoryOptions {
  std::optional<std::string> filter;
  bool any = false;
  std::optional<std::string> type;
  std::optional<std::string> kind;
  bool used = false;
  bool unused = false;
  std::optional<std::string> allocation;
  std::optional<std::string> at;
  std::optional<std::string> sort;
  bool reverse = false;
  std::optional<std::string> group;
  std::optional<std::string> columns;
  std::optional<uint32_t> limit;
  bool all = false;
  std::optional<std::string> csv;
};

int memory(const Options& options, const MemoryOptions& wanted);

}  // namespace vkscope::cli
