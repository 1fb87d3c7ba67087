#include "plugins/profiling/profiling.h"

#include "plugins/profiling/counters.h"
#include "plugins/profiling/timeline.h"
#include "plugins/profiling/times.h"

namespace vkscope::plugins {

void addProfilingMethods(Methods& methods) {
  addTimeMethods(methods);
  addTimelineMethods(methods);
  addCounterMethods(methods);
}

}  // namespace vkscope::plugins
