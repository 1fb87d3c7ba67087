// What the commands share. Each calls methods, prints their results and returns the exit status; a failure is thrown.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/parts/replay.h"

namespace vkscope::cli {

inline constexpr int kFine = 0;
inline constexpr int kFoundSomething = 1;
inline constexpr int kCouldNot = 2;

// What several commands take.
struct Options {
  protocol::OpenTraceParams open;
  bool json = false;
};

// Reads the arguments, which do not include the program's name, and runs the command that they name.
int runCommandLine(std::vector<std::string> arguments);

}  // namespace vkscope::cli
