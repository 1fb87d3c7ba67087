// The method that gives the tree of a flame graph, from frames down to lines.
#pragma once

namespace vkscope::plugins {

class Methods;

void addCostGraphMethods(Methods& methods);

}  // namespace vkscope::plugins
