// Lists the passes or commands that a request measures, with what can be said of each before anything runs.
#pragma once

#include "replay/engine/measurements.h"
#include "replay/engine/replayer.h"

namespace vkscope::engine {

// In execution order, each with its node and its queue.
std::vector<Measurement> listRows(const model::Model& model, const MeasureRequest& request);

// After a run, since that is what tells whether any shader is translated.
void markTranslated(const model::Model& model, Replayer& replayer, std::span<Measurement> rows);

}  // namespace vkscope::engine
