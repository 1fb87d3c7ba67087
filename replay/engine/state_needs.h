// The needs that take several values to tell: formats by their use, descriptor counts, offsets and ranges.
#pragma once

#include "replay/engine/needs.h"

namespace vkscope::engine {

// Of one structure that has an sType, and not of those chained to it.
void addStructureNeeds(Needs& needs, const state::Objects& objects, const api::Frame& frame);
// Of a command's own arguments.
void addCommandNeeds(Needs& needs, const state::Objects& objects, const api::Record& command);

}  // namespace vkscope::engine
