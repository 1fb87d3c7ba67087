// shader/threads and shader/sameStep: one step, across the invocations around one.
#pragma once

#include "plugins/sdk/methods.h"

namespace vkscope::plugins::shaders {

void addThreadMethods(Methods& methods);

}  // namespace vkscope::plugins::shaders
