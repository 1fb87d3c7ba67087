// What copies, clears and the other commands that name their resources outright do to them.
#pragma once

#include "replay/state/access.h"

namespace vkscope::state {

// A buffer or an image that is named by a command with no rule of its own counts as read, whole.
void accessesOfNamedResources(const Objects& objects, const api::Record& command, const AccessSink& sink);

}  // namespace vkscope::state
