// Makes the invocations of a shader that write to one place give their identities.
#pragma once

#include "replay/spirv/step_probe.h"
#include "replay/spirv/store_watch.h"

namespace vkscope::spirv {

// Each is listed once in the probe's StepLog, as a run with no words. `entry` is the id of the entry point's function.
void probeWriters(Module& module, uint32_t entry, const Specialisation& specialisation, const WatchedPlace& place,
                  const StepProbe& probe);

}  // namespace vkscope::spirv
