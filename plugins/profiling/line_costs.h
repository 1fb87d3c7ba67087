// The methods that give the cost of each line of the shaders, and their text.
#pragma once

namespace vkscope::plugins {

class Methods;

void addLineCostMethods(Methods& methods);

}  // namespace vkscope::plugins
