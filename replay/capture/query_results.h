// Stores the results of queries that ended before the capture, when the captured work copies them to a buffer.
#pragma once

#include "replay/capture/stream.h"
#include "replay/state/queries.h"

namespace vkscope::capture {

// Given each command of a submit before the driver gets it. False when it copies a result that a replay will not have.
// Some drivers wait for all their work before they give a result, so none is asked for unless the device is `idle`.
bool storeOlderResults(const api::Record& command, const PinnedObjects& objects, bool idle,
                       state::WrittenQueries& queries, Stream& stream);

}  // namespace vkscope::capture
