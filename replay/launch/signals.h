// Passes the signals that would end the launcher on to the program, so that the launcher lives to keep the trace.
#pragma once

#include <csignal>
#include <map>

#include "replay/base/process.h"

namespace vkscope::launch {

// Handlers belong to the whole process, so there may be only one of these at a time.
class SignalRelay {
 public:
  SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // Sends those that have come since the last call.
  void forwardTo(const Process& program) const;

 private:
  std::map<int, struct sigaction> previous_;
};

}  // namespace vkscope::launch
