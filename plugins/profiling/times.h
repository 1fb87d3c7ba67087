// The methods that start and stop profiling, and that list the times of passes, commands and pipelines.
#pragma once

namespace vkscope::plugins {

class Methods;

void addTimeMethods(Methods& methods);

}  // namespace vkscope::plugins
