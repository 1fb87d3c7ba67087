// A driver's own performance counters, through VK_KHR_performance_query.
#pragma once

#include "replay/engine/driver_reports.h"
#include "replay/engine/replayer.h"

namespace vkscope::engine {

// Those of the queue family that replays.
DriverAnswer listCounters(const model::Model& model, Replayer& replayer);

// Replays from the start once for each counter pass, so that every one sees the same inputs.
DriverAnswer measureCounters(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                             const DriverQuestion& question);

}  // namespace vkscope::engine
