// Gives the addresses in a trace's call stacks their functions, files and lines, while the program's files are at hand.
#pragma once

#include <string>

namespace vkscope::launch {

// Replaces the trace with one that holds them, so that it needs none of those files again.
void resolveStacks(const std::string& trace);

}  // namespace vkscope::launch
