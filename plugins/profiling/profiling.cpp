#include "plugins/profiling/profiling.h"

#include "plugins/profiling/cost_graph.h"
#include "plugins/profiling/counters.h"
#include "plugins/profiling/heat_methods.h"
#include "plugins/profiling/line_costs.h"
#include "plugins/profiling/pipeline_statistics.h"
#include "plugins/profiling/timeline.h"
#include "plugins/profiling/times.h"
#include "plugins/profiling/vendor_counters.h"

namespace vkscope::plugins {

void addProfilingMethods(Methods& methods) {
  addTimeMethods(methods);
  addTimelineMethods(methods);
  addCounterMethods(methods);
  addLineCostMethods(methods);
  addCostGraphMethods(methods);
  addHeatMethods(methods);
  addPipelineStatisticsMethods(methods);
  addVendorCounterMethods(methods);
}

}  // namespace vkscope::plugins
