// The methods that a debugger needs on a recorded run: breakpoints, motions and variables.
#pragma once

#include "plugins/sdk/methods.h"

namespace vkscope::plugins::shaders {

void addBreakpointMethod(Methods& methods);
// With the one above.
void addSteppingMethods(Methods& methods);

}  // namespace vkscope::plugins::shaders
