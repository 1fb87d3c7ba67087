// Writes a timeline in the Trace Event Format, the JSON that Perfetto and Chrome's DevTools open.
#pragma once

#include "protocol/parts/profiling.h"

namespace vkscope::plugins {

// A group of tracks is a process, a track a thread, and a span a complete event.
std::string toTraceEvents(const protocol::ProfileTimeline& timeline);

}  // namespace vkscope::plugins
