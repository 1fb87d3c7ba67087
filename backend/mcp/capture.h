// Runs a program under capture for an agent: apart from the protocol's streams, and for a bounded time.
#pragma once

#include <chrono>

#include "replay/base/monitor.h"
#include "replay/launch/launch.h"

namespace vkscope::mcp {

struct Launch {
  launch::Request request;
  std::chrono::seconds limit;
};

struct Launched {
  std::vector<std::string> traces;
  std::vector<std::string> warnings;
  std::string ending;  // "exited with status 0"
  std::string output;  // The end of what it printed.
};

// `started` is called once the program runs. On every way out, the program and what it started have been ended. Fails
// when there is no trace, or another program is running.
Launched runProgram(Launch wanted, const Monitor& monitor, const std::function<void()>& started);

}  // namespace vkscope::mcp
