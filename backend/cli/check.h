// The options of `vkscope check`, as the user typed them.
#pragma once

#include <optional>
#include <string>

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

}  // namespace vkscope::cli
