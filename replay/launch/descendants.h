// Ends whatever a launched program has started.
#pragma once

#include <unistd.h>

#include <chrono>
#include <csignal>

#include "replay/base/error.h"
#include "replay/launch/launch.h"
#include "replay/launch/processes.h"

namespace vkscope::launch {

// The supervisor knows only the processes that use Vulkan. The others are found by a variable that they inherit, and
// are killed when this is destroyed.
class Descendants {
 public:
  explicit Descendants(Request& request)
      : mark_(text("{}-{}", getpid(), std::chrono::steady_clock::now().time_since_epoch().count())) {
    request.environment[kMarkVariable] = mark_;
  }
  Descendants(const Descendants&) = delete;
  Descendants& operator=(const Descendants&) = delete;
  ~Descendants() {
    if (spared_) return;
    for (const int process : processesWith(text("{}={}", kMarkVariable, mark_))) kill(process, SIGKILL);
  }

  void spare() { spared_ = true; }

 private:
  static constexpr const char* kMarkVariable = "VKSCOPE_LAUNCHED_BY";

  std::string mark_;
  bool spared_ = false;
};

}  // namespace vkscope::launch
