// Finds, among this user's processes, those that run under the layer, and triggers the ones that wait.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replay/base/file.h"
#include "replay/capture/trigger.h"

namespace vkscope::launch {

struct WaitingProgram {
  int process = 0;
  std::string commandLine;
  std::string output;  // As in TriggerPage.
  File page;

  void send(capture::Trigger trigger) const;
};

// By process id. Without `under`, those of this user; with it, that process and its descendants.
std::vector<WaitingProgram> waitingPrograms(std::optional<int> under);

// Those that were started with this "NAME=value" in their environment.
std::vector<int> processesWith(const std::string& setting);

// A process that has a lock on the file; 0 or less when that cannot be told.
std::optional<int> lockHolderOf(const File& file);

}  // namespace vkscope::launch
