// The methods that a debugger needs on a recorded run: breakpoints, motions and variables.
#pragma once

#include "plugins/sdk/methods.h"
#include "plugins/shaders/run_state.h"
#include "protocol/parts/shader_variables.h"

namespace vkscope::plugins::shaders {

struct FoundRun {
  Choice choice;
  std::shared_ptr<const SteppedRun> run;
};

// It replays only if there is no recording.
FoundRun findRun(Context& context, Session& session, const protocol::ShaderChoice& asked);

void addBreakpointMethod(Methods& methods);
// With the one above.
void addSteppingMethods(Methods& methods);

}  // namespace vkscope::plugins::shaders
