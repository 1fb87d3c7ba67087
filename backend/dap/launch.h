// Carries out a launch configuration: captures if it names a program, opens the trace, replays it and reports.
#pragma once

#include "backend/dap/link.h"

namespace vkscope::dap {

struct Launched {
  bool stopOnEntry = false;
  bool noDebug = false;
};

// A failure says which attribute to change, and leaves no trace open.
Launched launchTrace(Link& link, const Json& attributes);

}  // namespace vkscope::dap
