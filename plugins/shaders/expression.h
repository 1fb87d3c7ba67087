// The expressions of watches and conditions: a run's variables and their parts, with GLSL's operators on scalars.
#pragma once

#include "plugins/shaders/run_state.h"

namespace vkscope::plugins::shaders {

// Both fail with InvalidParams. `frame` counts from the innermost.
ValueTree evaluate(const RunState& state, size_t frame, std::string_view expression);
bool holds(const RunState& state, std::string_view condition);

// Fails as they would for what is wrong whatever the variables are.
void checkSyntax(std::string_view expression);

}  // namespace vkscope::plugins::shaders
