// The methods that give heat maps, their values, and what a pixel paid for.
#pragma once

namespace vkscope::plugins {

class Methods;

void addHeatMethods(Methods& methods);

}  // namespace vkscope::plugins
