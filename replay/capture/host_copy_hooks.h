// Hooks for host image copy, by which a program reads and writes images and changes their layouts with no queue.
#pragma once

#include "replay/capture/hooks.h"

namespace vkscope::capture {

// Empty in a build whose headers lack the extension.
std::vector<NamedHook> hostCopyHooks();

}  // namespace vkscope::capture
