// Passes the signals that would end the launcher on to the program, so that the launcher lives to keep the trace.
#pragma once

#include <csignal>
#include <cstdint>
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

  enum class Heard : uint8_t { Nothing, Key, Signal };
  // Sends those that have come since the last call, apart from the terminal's keys, which the program got too.
  Heard forwardTo(const Process& program) const;

 private:
  std::map<int, struct sigaction> previous_;
};

}  // namespace vkscope::launch
