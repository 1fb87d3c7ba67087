#include "plugins/profiling/profiling.h"

#include "plugins/sdk/methods.h"

namespace vkscope::plugins {

void addProfilingMethods([[maybe_unused]] Methods& methods) {
}

}  // namespace vkscope::plugins
