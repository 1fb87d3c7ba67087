// Runs the position probe over every draw of a trace.
#pragma once

#include "replay/engine/positions.h"
#include "replay/engine/replayer.h"

namespace vkscope::engine {

// One replay counts by pass and shader. Only if that finds something in draws that share both does a second one split
// their passes, to count each draw. Fails with Unsupported when the device cannot log from those stages.
PositionsResult findNonFinitePositions(const model::Model& model, const model::AccessTable& table, Replayer& replayer);

}  // namespace vkscope::engine
