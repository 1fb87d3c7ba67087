// Finds out whether a capture can work here, by trying each part of one. Only child processes load a driver.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vkscope::launch {

struct Finding {
  enum class State : uint8_t { Fine, Note, Problem };

  std::string topic;
  State state = State::Fine;
  std::string message;
  std::vector<std::string> details;  // The evidence, and what to do.
};

// The layer, the loader, the drivers, and then a tiny capture, which is left at `trace` if it works. It changes the
// environment for a while, so no other thread may be running.
std::vector<Finding> examineSetUp(const std::string& trace);

// Whether a trace could be written to the working folder.
Finding examineFolder();

}  // namespace vkscope::launch
