// Replays a trace as often as it takes to time and count its passes or commands.
#pragma once

#include "replay/engine/measurements.h"
#include "replay/engine/replayer.h"

namespace vkscope::engine {

// With `everything`, each run goes on to the end of the last batch, and leaves out no pass.
Measurements measure(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                     const MeasureRequest& request, bool everything);

}  // namespace vkscope::engine
