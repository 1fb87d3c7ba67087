// Runs a program under the capture layer, and puts its trace where the user asked.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "replay/base/process.h"
#include "replay/capture/settings.h"

namespace vkscope::launch {

struct Request {
  std::vector<std::string> program;  // With its arguments.
  std::string output;
  capture::Scope scope;
  // Sends the program's standard output to our standard error, for callers whose own output is read by a machine.
  bool divertOutput = false;
  // Records the program's call stack at each call and command.
  bool stacks = false;
  // Changes to the program's environment; nullopt removes a variable. The layer's own settings cannot be changed.
  decltype(Command::environment) environment;
  // Told when the capture begins and ends, while the program runs.
  std::function<void(const std::string& message)> announce = [](const std::string&) {};
};

struct Result {
  std::vector<std::string> traces;  // The requested output first, then one for each other process that did work.
  ExitStatus program;
  std::vector<std::string> warnings;
};

// Fails, naming the cause and leaving any existing output as it was, when there is no trace to keep. While it
// runs, the signals that would end us go to the program instead, so only one call may run at a time.
Result captureProgram(const Request& request);

}  // namespace vkscope::launch
