// The methods that give counters as a table, as CSV, and for one node among its like.
#pragma once

namespace vkscope::plugins {

class Methods;

void addCounterMethods(Methods& methods);

}  // namespace vkscope::plugins
