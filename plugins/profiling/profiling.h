// The profiling plugin: where the GPU's time goes, from the frame down to the source line.
#pragma once

namespace vkscope::plugins {

class Methods;

void addProfilingMethods(Methods& methods);

}  // namespace vkscope::plugins
