// Carries out a launch configuration: captures if it names a program, opens the trace, replays it and reports.
#pragma once

#include <memory>

#include "backend/dap/program.h"
#include "protocol/parts/cache.h"

namespace vkscope::dap {

struct Launched {
  bool stopOnEntry = false;
  bool noDebug = false;
  bool profile = false;
  std::optional<std::string> device;
  protocol::SetCacheBudgetsParams budgets;
  std::unique_ptr<Program> program;  // Until it is over.
};

// A program that waits for triggers is only started. A failure says which attribute to change, and leaves no trace open
// and no program running.
Launched launchTrace(Link& link, const Json& attributes);

// Makes it the link's trace, tells the editor, replays it and starts any profile. A failure leaves no
// trace open.
void openAndReplay(Link& link, const std::string& trace, const Launched& launched);

}  // namespace vkscope::dap
