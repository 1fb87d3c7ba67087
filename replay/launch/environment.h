// The changes to a program's environment that load the capture layer into it, and no others.
#pragma once

#include "replay/launch/launch.h"

namespace vkscope::launch {

// Fails when this installation's layer cannot be named to the loader.
Command commandUnderLayer(const Request& request, const std::string& tracePath, const std::string& statusPath);

// Only where the program would otherwise have none: beside other drivers, ours could change which device it picks.
void offerEmbeddedDriver(Command& command);

// The entries of one of our own colon-separated variables, or of `fallback` when it is unset or empty.
std::vector<std::string> listVariable(const char* name, const std::string& fallback = {});

}  // namespace vkscope::launch
