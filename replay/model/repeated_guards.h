// What each call that synchronises protects when the trace's work runs twice, as a frame does that repeats.
#pragma once

#include "replay/model/synchronisation.h"

namespace vkscope::model {

// Only `protects` and `changesResources` are filled. Fences and semaphores do not carry over into the second run, so
// barriers may be credited with more than they would be in the program.
std::map<NodeIndex, Guard> findRepeatedGuards(const Model& model, const AccessTable& table);

}  // namespace vkscope::model
