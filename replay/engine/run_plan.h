// Runs a plan: replays up to its stopping point, and reads back what it asks for.
#pragma once

#include "replay/engine/prove.h"
#include "replay/engine/seeker.h"

namespace vkscope::engine {

// Part of the warning for contents that differ from those in the trace.
inline constexpr const char* kNotAsProduced = "is not what the program produced";

PlanResult runPlan(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Seeker& seeker,
                   Prover& prover, const Plan& plan);

}  // namespace vkscope::engine
