// One pipeline's stages, instructions and commands, and what the driver compiles it to.
#pragma once

#include "plugins/sdk/methods.h"

namespace vkscope::plugins {

void addPipelineStatisticsMethods(Methods& methods);

}  // namespace vkscope::plugins
