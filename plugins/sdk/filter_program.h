// Runs a program that turns its input into its output, with a time limit.
#pragma once

#include <chrono>

#include "replay/base/bytes.h"
#include "replay/base/monitor.h"
#include "replay/base/process.h"

namespace vkscope::plugins {

struct Filtered {
  std::string output;
  bool timedOut = false;
  std::string failure;  // "exited with status 1 (its first line of errors)"; empty when it did not fail.
  std::string errors;
};

// The child is killed at the limit, or on cancellation. Fails with Io when it cannot be started.
Filtered runFilter(Command command, ByteSpan input, std::chrono::seconds limit, const Monitor& monitor);

}  // namespace vkscope::plugins
