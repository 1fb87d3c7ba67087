// Runs a plan: replays up to its stopping point, and reads back what it asks for.
#pragma once

#include "replay/engine/replayer.h"

namespace vkscope::engine {

PlanResult runPlan(const model::Model& model, const model::Usage& usage, Replayer& replayer, const Plan& plan);

}  // namespace vkscope::engine
