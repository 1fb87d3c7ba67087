// Runs a program under the capture layer, and puts its traces where the user asked.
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
  // Where the program's streams go, when not to ours.
  decltype(Command::descriptors) descriptors;
  // Records the program's call stack at each call and command.
  bool stacks = false;
  // Shows the program the extensions and features that a replay cannot do.
  bool noHide = false;
  // Changes to the program's environment; nullopt removes a variable. The layer's own settings cannot be changed.
  decltype(Command::environment) environment;
  // As in Command. The output's path does not start from it.
  std::string folder;
  // Told when the capture begins and ends, while the program runs.
  std::function<void(const std::string& message)> announce = [](const std::string&) {};
  // Told of each trace once it is in its place: as soon as its capture has ended, unless that is of the whole run.
  std::function<void(const std::string& trace, const std::vector<std::string>& warnings)> published =
      [](const std::string&, const std::vector<std::string>&) {};
  // Asked often while the program runs, with `scope.wait`. Each time that it holds is a trigger.
  std::function<bool()> triggered = [] { return false; };
  // Asked often while the program runs. Once it holds, the program is asked to end, and soon after is killed.
  std::function<bool()> stopping = [] { return false; };
  // The user's way to end the program.
  std::string howToStop = "Ctrl-C";
  // The start of a sentence that ends "to capture".
  std::string howToTrigger = "Run `vkscope trigger`";
};

struct Result {
  std::vector<std::string> traces;  // The requested output first, then one for each other capture that holds work.
  ExitStatus program;
  std::vector<std::string> warnings;  // Those of each trace in turn, then those of the run.
};

// Fails, naming the cause and leaving any existing output as it was, when there is no trace to keep. While it
// runs, the signals that would end us go to the program instead, so only one call may run at a time.
Result captureProgram(const Request& request);

}  // namespace vkscope::launch
