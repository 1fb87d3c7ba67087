// Finds the nodes at which a breakpoint stops.
#pragma once

#include "plugins/sdk/session.h"
#include "protocol/parts/stepping.h"

namespace vkscope::plugins {

// In execution order, each once.
std::vector<model::NodeIndex> stopsOf(Session& session, const protocol::Breakpoint& breakpoint);

// For a breakpoint that has no stops: the cause, and what to do.
std::string whyNoStops(Session& session, const protocol::Breakpoint& breakpoint);

}  // namespace vkscope::plugins
