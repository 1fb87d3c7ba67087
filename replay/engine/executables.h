// What the driver compiles a pipeline to, through VK_KHR_pipeline_executable_properties.
#pragma once

#include "replay/engine/driver_reports.h"
#include "replay/engine/replayer.h"

namespace vkscope::engine {

// Makes the pipeline again, with its libraries and the flags that keep the compiler's results. It runs nothing.
DriverAnswer describeExecutables(const model::Model& model, Replayer& replayer, api::Id pipeline);

}  // namespace vkscope::engine
